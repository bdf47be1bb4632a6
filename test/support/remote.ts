import { readdirSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect } from "vitest";

const sorted = (rows) => rows.map((row) => JSON.stringify(row)).sort();

/** The remote SQL of each scan in the plan, and the operators that are left to Skein. */
export async function planOf(query, sql) {
  const { root } = JSON.parse((await query(`EXPLAIN (FORMAT JSON) ${sql}`)).rows[0][0]);
  const flat = (node) => [node, ...node.children.flatMap(flat)];
  const nodes = flat(root).filter(({ op }) => op !== "Exchange" && op !== "Project");
  return {
    local: nodes.filter(({ op }) => op !== "Scan").map(({ op }) => op),
    scans: nodes.filter(({ op }) => op === "Scan").map(({ detail }) => detail),
  };
}

/** Checks that each of the other sessions gives the first one's types and rows, in any order. */
export async function expectSameAnswers([reference, ...others], sql) {
  const expected = await reference(sql);
  for (const other of others) {
    const { types, rows } = await other(sql).catch((error) => expect.fail(`${sql}\n${error.message}`));
    expect({ types, rows: sorted(rows) }, sql).toEqual({ types: expected.types, rows: sorted(expected.rows) });
  }
}

/** The files in which the nodes of this process have staged rows. */
export const stagedFiles = () =>
  readdirSync(tmpdir())
    .filter((name) => name.startsWith("skein-node-") && name.includes(`-${process.pid}-`))
    .flatMap((name) => readdirSync(join(tmpdir(), name)))
    .filter((name) => name.startsWith("staged-"));
