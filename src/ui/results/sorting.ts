import { type ClientColumn, cellsOf } from "../../client/client.ts";
import { magnitudeOf } from "./magnitudes.ts";

export interface Sort {
  readonly column: number;
  readonly isDescending: boolean;
}

const DECIMAL = /^-?\d+(\.\d+)?$/;

const compare = <T>(a: T, b: T): number => (a < b ? -1 : a > b ? 1 : 0);

/** NaN is the greatest, as in SQL. */
const compareSizes = (a: number, b: number): number => compare(a, b) || compare(Number.isNaN(a), Number.isNaN(b));

/** By code point, as in SQL. JavaScript's own order puts a surrogate pair before the characters from U+E000. */
function compareText(a: string, b: string): number {
  let index = 0;
  while (index < a.length && a[index] === b[index]) index++;
  return (a.codePointAt(index) ?? -1) - (b.codePointAt(index) ?? -1);
}

/** For values that are the same as doubles, such as two long integers. */
function compareExactly(a: string, b: string): number {
  if (a === b || !DECIMAL.test(a) || !DECIMAL.test(b)) return compare(a, b);
  const scaled = (text: string): bigint => {
    const [whole, fraction = ""] = text.split(".");
    return BigInt(whole + fraction.padEnd(Math.max(a.length, b.length), "0"));
  };
  return compare(scaled(a), scaled(b));
}

/** By the column's type. NULL comes last in both directions, and equal rows keep their order. */
export function sortRows(
  rows: readonly string[],
  columns: readonly ClientColumn[],
  sort: Sort | undefined,
): readonly string[] {
  if (!sort) return rows;
  const magnitude = magnitudeOf(columns[sort.column]?.type ?? "");
  const direction = sort.isDescending ? -1 : 1;
  const keyed = rows.map((row) => {
    const text = cellsOf(row)[sort.column] ?? null;
    return { row, text, size: text !== null && magnitude ? magnitude(text) : 0 };
  });
  keyed.sort((a, b) => {
    if (a.text === null || b.text === null) return compare(a.text === null, b.text === null);
    return (
      direction *
      (magnitude ? compareSizes(a.size, b.size) || compareExactly(a.text, b.text) : compareText(a.text, b.text))
    );
  });
  return keyed.map(({ row }) => row);
}
