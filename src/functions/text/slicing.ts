import { type Operand, type ScalarFunction, scalar } from "../definition.ts";
import { quoteText } from "../representation.ts";
import { constantNumber, MAX_LENGTH, NO_LONGER } from "./forms.ts";

/** Java's whitespace, which leaves out the spaces that do not break. */
const WHITESPACE =
  "\t\n\v\f\r\x1c\x1d\x1e\x1f \u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2008\u2009\u200a\u2028\u2029\u205f\u3000";

/** A start of 0 or before the text, and a negative count, select nothing; the kernel would count backwards. */
function substring(text: string | Operand, start: Operand, count?: Operand): string {
  const first = constantNumber(start);
  const from =
    first > 0 && first <= MAX_LENGTH
      ? first
      : `CASE WHEN ${start} = 0 OR ${start} NOT BETWEEN -length(${text}) AND ${MAX_LENGTH} THEN ${MAX_LENGTH} ELSE ${start} END`;
  if (!count) return `substr(${text}, ${from})`;
  return `substr(${text}, ${from}, ${clampedCount(count)})`;
}

function clampedCount(count: Operand): string | number {
  const known = constantNumber(count);
  if (!Number.isNaN(known)) return Math.max(0, Math.min(known, MAX_LENGTH));
  return `CASE WHEN ${count} < 0 THEN 0 WHEN ${count} > ${MAX_LENGTH} THEN ${MAX_LENGTH} ELSE ${count} END`;
}

function substrings(kind: "varchar" | "char"): ScalarFunction[] {
  const options = { ...NO_LONGER, aliases: ["substring"] };
  const sql: ScalarFunction["sql"] = (k, text, start, count) =>
    substring(kind === "char" ? k.cast(text, k.result) : text, start, count);
  return [
    scalar(`substr(${kind}, bigint): varchar`, "The text from a position on; -1 is the last", sql, options),
    scalar(`substr(${kind}, bigint, bigint): varchar`, "This many characters from a position on", sql, options),
  ];
}

function trims(name: "trim" | "ltrim" | "rtrim", where: string, aliases?: string[]): ScalarFunction[] {
  const options = { ...NO_LONGER, aliases };
  return ["varchar", "char"].flatMap((kind) => [
    scalar(
      `${name}(${kind}): varchar`,
      `The text without whitespace at ${where}`,
      (_, text) => `${name}(${text}, ${quoteText(WHITESPACE)})`,
      options,
    ),
    scalar(
      `${name}(${kind}, varchar): varchar`,
      `The text without any of these characters at ${where}`,
      (_, text, characters) => `${name}(${text}, ${characters})`,
      options,
    ),
  ]);
}

export const SLICING_FUNCTIONS: readonly ScalarFunction[] = [
  ...substrings("varchar"),
  ...substrings("char"),
  ...trims("trim", "either end", ["btrim"]),
  ...trims("ltrim", "its start"),
  ...trims("rtrim", "its end"),
];
