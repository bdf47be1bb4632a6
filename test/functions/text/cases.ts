import { expect, test } from "vitest";
import { select } from "../../support/evaluate.ts";

const LITERAL =
  /(?:char|decimal)\([\d,]+\)|((?:(?:date|time|timestamp|real|json|uuid) |x|U&)?'(?:[^']|'')*'|(?<![\w.])-?\d[\d.]*(?:e-?\d+)?)/g;

/** The expression with its literals read from columns, so that no form for constants applies. */
export function overColumns(expression) {
  const literals = [];
  const body = expression.replace(LITERAL, (token, literal) => (literal ? `c${literals.push(literal)}` : token));
  const row = `(${["0", ...literals].join(", ")})`;
  return `SELECT ${body} FROM (VALUES ${row}, ${row}) t(${["c0", ...literals.map((_, at) => `c${at + 1}`)].join(", ")})`;
}

export const fails = (errorName) => ({ errorName });

async function check(sql, value, type) {
  if (value?.errorName) return expect(select(sql)).rejects.toMatchObject(value);
  const { types, rows } = await select(sql);
  expect(rows[0][0]).toEqual(value);
  if (type) expect(types[0]).toBe(type);
}

/** Each case is an expression, its value or `fails(name)`, and perhaps its type. */
export function testWithConstants(cases) {
  for (const [expression, value, type] of cases) test(expression, () => check(`SELECT ${expression}`, value, type));
}

export function testWithConstantsAndColumns(cases) {
  testWithConstants(cases);
  for (const [expression, value, type] of cases) {
    test(`${expression} over columns`, () => check(overColumns(expression), value, type));
  }
}
