import { type Operand, type ScalarFunction, scalar } from "../definition.ts";
import { constantNumber, MAX_LENGTH, NO_LONGER } from "./forms.ts";

/** Java's whitespace, which leaves out the spaces that do not break. */
const WHITESPACE = String.raw`[\t-\r\x1c-\x20\x{1680}\x{2000}-\x{2006}\x{2008}-\x{200a}\x{2028}\x{2029}\x{205f}\x{3000}]`;

/** The position, moved past the end if it is 0 or before the start: those select nothing in Trino. */
export function clampStart(start: Operand, length: string): string | number {
  const known = constantNumber(start);
  if (known > 0 && known <= MAX_LENGTH) return known;
  return `CASE WHEN ${start} = 0 OR ${start} NOT BETWEEN -${length} AND ${MAX_LENGTH} THEN ${MAX_LENGTH} ELSE ${start} END`;
}

/** A negative count selects nothing, where the kernel would count backwards. */
export function clampCount(count: Operand): string | number {
  const known = constantNumber(count);
  if (!Number.isNaN(known)) return Math.max(0, Math.min(known, MAX_LENGTH));
  return `CASE WHEN ${count} < 0 THEN 0 WHEN ${count} > ${MAX_LENGTH} THEN ${MAX_LENGTH} ELSE ${count} END`;
}

function substrings(kind: "varchar" | "char"): ScalarFunction[] {
  const options = { ...NO_LONGER, aliases: ["substring"] };
  const sql: ScalarFunction["sql"] = (k, text, start, count) => {
    const padded = kind === "char" ? k.cast(text, k.result) : text;
    return `substr(${padded}, ${clampStart(start, `length(${padded})`)}${count ? `, ${clampCount(count)}` : ""})`;
  };
  return [
    scalar(`substr(${kind}, bigint): varchar`, "The text from a position on; -1 is the last", sql, options),
    scalar(`substr(${kind}, bigint, bigint): varchar`, "This many characters from a position on", sql, options),
  ];
}

type Trim = "trim" | "ltrim" | "rtrim";

/** No whitespace lies between the space and U+1680. */
function isTrimmed(name: Trim, text: Operand): string {
  const ends = [...(name === "rtrim" ? [] : [text]), ...(name === "ltrim" ? [] : [`right(${text}, 1)`])];
  return ends.map((end) => `unicode(${end}) BETWEEN 33 AND ${0x167f}`).join(" AND ");
}

function trims(name: Trim, where: string): ScalarFunction[] {
  const ends = { trim: `^${WHITESPACE}+|${WHITESPACE}+$`, ltrim: `^${WHITESPACE}+`, rtrim: `${WHITESPACE}+$` };
  return ["varchar", "char"].flatMap((kind) => [
    scalar(
      `${name}(${kind}): varchar`,
      `The text without whitespace at ${where}`,
      // The kernel's own trim is several times slower with this many characters.
      (_, text) =>
        `CASE WHEN ${isTrimmed(name, text)} THEN ${text} ELSE regexp_replace(${text}, '${ends[name]}', '', 'g') END`,
      NO_LONGER,
    ),
    scalar(
      `${name}(${kind}, varchar): varchar`,
      `The text without any of these characters at ${where}`,
      (_, text, characters) => {
        const trimmed = `${name}(${text}, ${characters})`;
        // Spaces that come to end a char count as its padding.
        return kind === "char" ? `rtrim(${trimmed}, ' ')` : trimmed;
      },
      NO_LONGER,
    ),
  ]);
}

export const SLICING_FUNCTIONS: readonly ScalarFunction[] = [
  ...substrings("varchar"),
  ...substrings("char"),
  ...trims("trim", "either end"),
  ...trims("ltrim", "its start"),
  ...trims("rtrim", "its end"),
];
