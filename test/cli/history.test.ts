import { readFileSync } from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { ShellHistory } from "../../src/cli/shell/history.ts";
import { temporaryFolder } from "../support/temporary-folder.ts";

function openHistory(file) {
  const warnings = [];
  return { history: new ShellHistory(file, (warning) => warnings.push(warning)), warnings };
}

test("a first shell makes the file without a warning", () => {
  const file = path.join(temporaryFolder(), "history");
  const { history, warnings } = openHistory(file);
  history.add("SELECT 1;");
  expect([readFileSync(file, "utf8"), warnings]).toEqual(['"SELECT 1;"\n', []]);
});

test.each([
  ["history/missing", "save", "ENOENT"],
  [".", "read", "EISDIR"],
])("a file at %s is named once, and the entries stay in memory", (name, verb, code) => {
  const file = path.join(temporaryFolder(), name);
  const { history, warnings } = openHistory(file);
  history.add("SELECT 1;");
  history.add("SELECT 2;");
  expect(warnings).toEqual([expect.stringContaining(`Cannot ${verb} the history in ${file}: ${code}`)]);
  expect(history.entries).toEqual(["SELECT 2;", "SELECT 1;"]);
});

test("a line that was cut short hides no other", () => {
  const folder = temporaryFolder({ history: '"SELECT 1;"\n"SELE\n"SELECT 3;"\n' });
  expect(openHistory(path.join(folder, "history")).history.entries).toEqual(["SELECT 3;", "SELECT 1;"]);
});
