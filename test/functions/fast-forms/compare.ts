import fc from "fast-check";
import { expect } from "vitest";
import { applyRules } from "../../../src/optimizer/rules/rule.ts";
import { simplifyExpressions } from "../../../src/optimizer/rules/simplify-expressions.ts";
import { select } from "../../support/evaluate.ts";

const COUNT = process.env.SKEIN_STRESS ? 3000 : 200;

export const sample = <T>(arbitrary: fc.Arbitrary<T>): T[] => fc.sample(arbitrary, { seed: 16, numRuns: COUNT });

export const joined = (...parts: (string | readonly string[] | fc.Arbitrary<string>)[]): fc.Arbitrary<string> =>
  fc
    .tuple(...parts.map((part) => (part instanceof fc.Arbitrary ? part : fc.constantFrom(...[part].flat()))))
    .map((texts) => texts.join(""));

export const quote = (text: string): string => `'${text.replaceAll("'", "''")}'`;

const simplify = (plan) => ({ ...plan, root: applyRules(plan.root, [simplifyExpressions], true) });

/** For each text, the values of the expressions, which read it as `x`. */
export async function evaluateOver(texts: readonly string[], expressions: readonly string[], options = {}) {
  const items = `split('${texts.map((text) => Buffer.from(text).toString("hex"))}', ',')`;
  const input = `SELECT from_utf8(from_hex(digits)) AS x, n FROM UNNEST(${items}) WITH ORDINALITY t (digits, n)`;
  const sql = `SELECT ${expressions.join(", ")} FROM (${input}) texts ORDER BY n`;
  return (await select(sql, { rewrite: simplify, ...options })).rows;
}

/** Each pair is a fast form and a general one. Some text must give the first a value, or the pair would test nothing. */
export async function expectAlike(
  texts: readonly string[],
  pairs: readonly (readonly [string, string])[],
  options = {},
) {
  const rows = await evaluateOver(texts, pairs.flat(), options);
  const differences = pairs.flatMap(([fast], place) =>
    rows
      .map((row, index) => ({ fast, text: texts[index], gave: row[2 * place], wanted: row[2 * place + 1] }))
      .filter(({ gave, wanted }) => JSON.stringify(gave) !== JSON.stringify(wanted))
      .slice(0, 2),
  );
  expect(differences).toEqual([]);
  expect(pairs.filter((_, place) => rows.every((row) => row[2 * place] === null))).toEqual([]);
}

/** The same constant, which no form can know while it is planned. */
export const hidden = (sql: string): string => `CASE WHEN n > 0 THEN ${sql} END`;
