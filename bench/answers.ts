/** A result, with each value as text. Types are named as Trino or DuckDB names them. */
export interface BenchAnswer {
  readonly types: readonly string[];
  readonly rows: readonly Row[];
}

type Row = readonly (string | null)[];

/** How far apart two numbers of a column may be. Undefined where values must be equal. */
type Tolerance = { readonly absolute: number; readonly relative: number } | undefined;

const isFloat = (type: string): boolean => /^(double|real|float)$/i.test(type);
const scaleOf = (type: string): number => Number(/^decimal\(\d+, ?(\d+)\)$/i.exec(type)?.[1] ?? 0);

/** A value that JSON has already parsed, as text. */
export const textOf = (value: unknown): string | null =>
  value === null || typeof value === "string" ? value : JSON.stringify(value);

/** Engines may give one expression different types (DuckDB's average of decimals is a double), and so round it apart. */
function toleranceOf(a: string, b: string): Tolerance {
  const exact = [a, b].filter((type) => !isFloat(type)).map(scaleOf);
  if (exact.length === 2 && exact[0] === exact[1]) return undefined;
  const rounding = exact.length === 0 ? 0 : 0.5 * 10 ** -Math.min(...exact);
  return { absolute: rounding + 1e-12, relative: /real|float/i.test(a + b) ? 1e-6 : 1e-9 };
}

function canonical(text: string | null, type: string): string | null {
  if (text === null) return null;
  if (/^time/i.test(type)) return text.replace(/\.(\d*?)0*\b/, (_, digits) => (digits ? `.${digits}` : ""));
  // DuckDB writes 0.5 as .5 in a decimal that has no whole digits.
  if (/^decimal/i.test(type)) return text.replace(/^(-?)\./, "$10.");
  return /^(array|map|row)\(/.test(type) ? JSON.stringify(JSON.parse(text)) : text;
}

function sameValue(a: string | null, b: string | null, tolerance: Tolerance): boolean {
  if (a === b || a === null || b === null || !tolerance) return a === b;
  return Math.abs(Number(a) - Number(b)) <= tolerance.absolute + tolerance.relative * Math.abs(Number(a));
}

/** What first tells the two answers apart, or undefined if they agree. */
export function findDifference(expected: BenchAnswer, actual: BenchAnswer, ordered: boolean): string | undefined {
  if (expected.types.length !== actual.types.length) {
    return `${actual.types.length} columns, not ${expected.types.length}`;
  }
  if (expected.rows.length !== actual.rows.length) return `${actual.rows.length} rows, not ${expected.rows.length}`;
  const tolerances = expected.types.map((type, index) => toleranceOf(type, actual.types[index] ?? ""));
  const rowsOf = ({ types, rows }: BenchAnswer): Row[] =>
    rows.map((row) => row.map((text, index) => canonical(text, types[index] ?? "")));
  // A row can only match one with the same exact values and, if order counts, the same place.
  const keyOf = (row: Row, index: number): string =>
    JSON.stringify([ordered && index, row.filter((_, column) => !tolerances[column])]);
  const unmatched = new Map<string, Row[]>();
  for (const [index, row] of rowsOf(actual).entries()) {
    const key = keyOf(row, index);
    if (!unmatched.get(key)?.push(row)) unmatched.set(key, [row]);
  }
  for (const [index, row] of rowsOf(expected).entries()) {
    const candidates = unmatched.get(keyOf(row, index)) ?? [];
    const match = candidates.findLastIndex((other) =>
      row.every((value, column) => sameValue(value, other[column] ?? null, tolerances[column])),
    );
    if (match < 0) return `row ${index + 1} of the expected answer is missing: ${JSON.stringify(row)}`;
    candidates.splice(match, 1);
  }
  return undefined;
}
