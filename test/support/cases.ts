/**
 * Tables of cases. Each line of a `.txt` table is SQL, ` => ` and the answer: a type and a value in JSON, or the name
 * of an error. The answers are Trino 434's, unless a `#` comment above them names another source.
 *
 *     7 / 2 => integer: 3
 *     7 / 0 => DIVISION_BY_ZERO
 *     sqrt(2) => double: ~1.4142135623730951           numbers after `~` need only agree to 12 digits
 *     @Asia/Tokyo hour(from_unixtime(0)) => bigint: 9  in that session time zone
 *     @constant ARRAY[1, 2][2] => integer: 2           the literals cannot be read from columns
 */
import { readdirSync, readFileSync } from "node:fs";
import path from "node:path";
import { describe, expect, test } from "vitest";
import { select } from "./evaluate.ts";

export function readCases(file: string) {
  const lines = readFileSync(file, "utf8").split("\n");
  return lines
    .filter((line) => line !== "" && !line.startsWith("#"))
    .map((line) => {
      const [title, ...answers] = line.split(" => ");
      const [, constant, timeZone, sql] = /^(@constant )?(?:@(\S+) )?(.*)$/s.exec(title);
      return { title, sql, answers, timeZone, onlyConstants: constant !== undefined };
    });
}

/** Mathematical libraries, and the order of a sum, differ in the last digits of a double. */
const nearly = (_key: string, value: unknown) =>
  typeof value === "number" ? expect.closeTo(value, 12 - Math.ceil(Math.log10(Math.abs(value) || 1))) : value;

/** Checks the first column of a query: its first value, or with `everyRow` the list of its values. */
export async function expectAnswer(running: ReturnType<typeof select>, answer: string, { everyRow = false } = {}) {
  const [, type, approximate, json] = /^(.*?): (~?)(.*)$/s.exec(answer) ?? [];
  if (type === undefined) return expect(running).rejects.toMatchObject({ errorName: answer });
  const { types, rows } = await running;
  const unspaced = (name: string) => name.replaceAll(", ", ",");
  expect([unspaced(types[0]), everyRow ? rows.map(([value]) => value) : rows[0][0]]).toEqual([
    unspaced(type),
    JSON.parse(json, approximate ? nearly : undefined),
  ]);
}

const TEXT = "'(?:[^']|'')*'";
const UNIT = "(?:year|month|day|hour|minute|second)";
const LITERAL = [
  `interval -?${TEXT} ${UNIT}(?: to ${UNIT})?`,
  `(?:(?:date|time|timestamp|tinyint|smallint|integer|bigint|real|double|decimal|char|varchar|json|uuid) |x|U&)?${TEXT}`,
  String.raw`(?<![\w.])-?\d[\d.]*(?:e-?\d+)?`,
  String.raw`\b(?:true|false)\b`,
  String.raw`\b(?:nan|infinity)\(\)`,
  String.raw`\bcast\(null as [\w ]+(?:\([\d, ]+\))?\)`,
].join("|");
const SIZED_NAME = String.raw`(?:char|decimal|time|timestamp)\(\d[\d, ]*\)`;
const TOKEN = new RegExp(String.raw`\b(?:var|local|current_)?${SIZED_NAME}|(${LITERAL})`, "gi");

/** The expression with its literals read from columns, so that neither folding nor a form for constants applies. */
function overColumns(expression: string) {
  const values = ["0"];
  const body = expression.replace(TOKEN, (token, literal) => (literal ? `c${values.push(literal) - 1}` : token));
  return `SELECT ${body} FROM (VALUES ROW(${values}), ROW(${values})) t(${values.map((_, index) => `c${index}`)})`;
}

/** Tests each expression in the folder's tables twice: as it stands, and over columns. */
export function testExpressionsIn(folder: string) {
  for (const name of readdirSync(folder).filter((name) => name.endsWith(".txt"))) {
    describe(name, () => {
      for (const { title, sql, answers, timeZone, onlyConstants } of readCases(path.join(folder, name))) {
        const check = (query: string) => () => expectAnswer(select(query, { timeZone }), answers[0]);
        test(title, check(`SELECT ${sql}`));
        if (!onlyConstants) test(`${title} over columns`, check(overColumns(sql)));
      }
    });
  }
}
