/** Detects text that a cast would round. */
import type { SqlType } from "./sql-type.ts";

/** A pattern that finds digits which the type has no room for, in a time or in a number without an exponent. */
export function excessDigits(type: SqlType): string | undefined {
  switch (type.kind) {
    case "decimal":
      return String.raw`\.\d{${type.scale}}\d*[1-9]\d*\s*$`;
    case "time":
    case "timestamp":
    case "timestamptz":
      return String.raw`\.\d{${type.precision}}\d*[1-9]`;
    case "intervalDay":
      return String.raw`:\d+\.\d{3}\d*[1-9]`;
    case "date":
      return String.raw`\d[ T][0:.]*[1-9]`;
    default:
      return undefined;
  }
}

const SCIENTIFIC = /^\s*[-+]?(\d*)\.?(\d*)(?:e([-+]?\d+))?\s*$/i;

/** A number's significant digits, and the decimal place of the last one that is not 0. */
function countDigits(text: string): { significant: number; scale: number } {
  const [, whole = "", fraction = "", exponent = "0"] = SCIENTIFIC.exec(text) ?? [];
  const digits = whole + fraction;
  const first = digits.search(/[1-9]/);
  const last = [...digits].findLastIndex((digit) => digit !== "0");
  return first < 0
    ? { significant: 0, scale: 0 }
    : { significant: last - first + 1, scale: last + 1 - whole.length - Number(exponent) };
}

/** In units of the last digit. The shortest digits of a real are not always the nearest. */
const MAX_REAL_ERROR = 0.75;

const excessPatterns = new WeakMap<SqlType, RegExp | undefined>();

export function wouldRound(text: string, type: SqlType): boolean {
  if (type.kind === "decimal" && /e/i.test(text)) return countDigits(text).scale > type.scale;
  if (type.kind === "real") {
    // The nearest real must agree in as many digits as were written.
    const { significant } = countDigits(text);
    const written = Number(text);
    const nearest = Math.fround(Number(text));
    const lastPlace = 10 ** (Math.floor(Math.log10(Math.abs(written))) - significant + 1);
    return significant > 0 && !(Math.abs(nearest - written) <= lastPlace * MAX_REAL_ERROR && nearest !== 0);
  }
  if (!excessPatterns.has(type)) {
    const pattern = excessDigits(type);
    excessPatterns.set(type, pattern ? new RegExp(pattern) : undefined);
  }
  return excessPatterns.get(type)?.test(text) ?? false;
}
