import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { inputsOf } from "../src/cli/input.ts";
import { startEngine } from "./support/engine.ts";

const PAGES = ["README.md", ...readdirSync("docs").flatMap((name) => (name.endsWith(".md") ? [`docs/${name}`] : []))];

const examplesIn = (page) =>
  [...readFileSync(page, "utf8").matchAll(/^```sql\n(.*?)^```/gms)].flatMap(([, block]) =>
    [...inputsOf(block)].map(({ text }) => text),
  );

/** Their examples need a server, a file or a client's data, and stand for what their own tests cover. */
const NEED_MORE = ["databases", "files", "postgres-protocol", "redis"].map((name) => `docs/${name}.md`);

const SETUP = {
  "docs/advisor.md": [
    "CREATE TABLE orders AS SELECT 1 AS id, 'north' AS region",
    "CREATE TABLE items AS SELECT 1 AS order_id",
  ],
};

test.each(PAGES.filter((page) => examplesIn(page).length > 0 && !NEED_MORE.includes(page)))(
  "the SQL in %s runs",
  async (page) => {
    const engine = await startEngine({ workers: 2 });
    onTestFinished(engine.stop);
    for (const sql of [...(SETUP[page] ?? []), ...examplesIn(page)])
      await expect(engine.query(sql), sql).resolves.toBeDefined();
  },
);

test("every link leads to a file, and the README to every page", () => {
  const linksIn = (page) =>
    [...readFileSync(page, "utf8").matchAll(/\]\((?!\w+:|#)([\w./-]+)[^)]*\)/g)].map(([, target]) =>
      join(dirname(page), target),
    );
  expect(PAGES.flatMap(linksIn).filter((file) => !existsSync(file))).toEqual([]);
  expect(linksIn("README.md")).toEqual(expect.arrayContaining(PAGES.slice(1)));
});
