import { readFileSync } from "node:fs";
import path from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { pagedOutput } from "../../src/cli/shell/pager.ts";
import { temporaryFolder } from "../support/temporary-folder.ts";

test("a few very long lines all reach the pager", async () => {
  const file = path.join(temporaryFolder(), "paged");
  vi.stubEnv("SKEIN_PAGER", `cat > "${file}"`);
  const { isTTY, rows } = process.stdout;
  onTestFinished(() => void Object.assign(process.stdout, { isTTY, rows }));
  Object.assign(process.stdout, { isTTY: true, rows: 24 });
  const [output, line] = [pagedOutput(), `${"x".repeat(700_000)}\n`];
  for (let count = 0; count < 3; count++) await output.write(line);
  await output.end();
  expect(readFileSync(file).length).toBe(3 * line.length);
});
