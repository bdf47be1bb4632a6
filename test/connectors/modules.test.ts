import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { skein } from "../support/command.ts";
import { temporaryFolder } from "../support/temporary-folder.ts";

const PAGE = readFileSync("docs/connectors.md", "utf8");

test("the manual's connector gives the manual's answer, on worker processes", async () => {
  const files = [...PAGE.matchAll(/```\w+\n(?:\/\/|#) (\S+)\n(.*?)```/gs)].map(([, name, text]) => [name, text]);
  const [, sql, answer] = /Now `(.*)` gives (\d+)/.exec(PAGE);
  const flags = ["--etc", "etc", "--workers", "2", "--output-format", "csv", "-e", sql];
  const exit = await skein(flags, { cwd: temporaryFolder(Object.fromEntries(files)) });
  expect(exit).toEqual({ code: 0, stdout: `_col0\n${answer}\n`, stderr: "" });
});

test.each([
  ["absent", "Cannot find module 'absent'"],
  ["./other.cjs", "it must export a function"],
])("the module %s is refused, with the line that names it", async (name, reason) => {
  const cwd = temporaryFolder({ "etc/catalog/c.properties": `connector.name=npm:${name}`, "other.cjs": "" });
  const { stderr } = await skein(["--etc", "etc", "-e", "SELECT 1"], { cwd });
  expect(stderr).toContain(`c.properties:1: The connector '${name}' cannot be loaded: ${reason}`);
});
