/** The usual templates, such as `FM999,990.00`, `$9999.99` or `000`, in the kernel. */

import { decimal, isFloating } from "../../../../types/sql-type.ts";
import { bindOnce } from "../../../collection/lists.ts";
import type { FormContext, Operand } from "../../../definition.ts";
import { SHORT_PRECISION } from "../../../numeric/decimals.ts";
import { kernelType, quoteText } from "../../../representation.ts";
import { trustedDigits } from "../conversions.ts";
import { NUMERIC_REPRESENTATION } from "../numeric-representation.ts";
import { asDouble, exactPower, partsOf } from "../numeric-sql.ts";
import type { NumberTemplate, TemplateItem } from "./template.ts";

/** Text; nines, in groups of three or in none, and perhaps a last zero, or else only zeros; a fraction; text. */
const USUAL_SHAPE = /^(t*)(9*[90]|9{1,3}(?:,999)*,99[90]|0+)(?:\.(0+9*|9+))?(t*)$/;

const MAX_FRACTION = 12;

/** A letter for each item. */
const shapeOf = (items: readonly TemplateItem[]): string =>
  items.map(({ pattern }) => (pattern === undefined ? "t" : /^[90,.]$/.test(pattern) ? pattern : "?")).join("");

const textOf = (items: readonly TemplateItem[]): string =>
  items.map((item) => ("text" in item ? item.text : "")).join("");

/** The number at the template's scale. NULL where it is long, or a float whose rounding is not plain to see. */
function roundedSql(k: FormContext, value: Operand, fraction: number): string {
  const type = decimal(SHORT_PRECISION, fraction);
  const rounded = `TRY_CAST(${isFloating(value.type) ? asDouble(value) : value} AS ${kernelType(type)})`;
  if (value.type.kind === "numeric") {
    const { digits, scale } = partsOf(value);
    const fits = `abs(${asDouble(digits)}) < ${exactPower(scale)} * 1e${SHORT_PRECISION - 1 - fraction}`;
    return `CASE WHEN ${fits} THEN ${k.cast(value, type, "postgresql")} END`;
  }
  if (!isFloating(value.type)) return rounded;
  const limit = 10 ** (Math.min(trustedDigits(value.type), 13) - fraction) - 1;
  const scaled = `abs(${asDouble(value)} * 1e${fraction})`;
  const isClear = `abs(${value}) < ${limit} AND abs(${scaled} - floor(${scaled}) - 0.5) > 0.02`;
  // A negative float keeps its sign when it rounds to 0.
  return `CASE WHEN ${isClear} AND (${scaled} > 0.5 OR NOT signbit(${value})) THEN ${rounded} END`;
}

/** The digits of a decimal that is not negative. */
function digitsSql(size: string, wholePlaces: string, { whole, fraction, firstZero }: NumberTemplate): string {
  const text = `CAST(${size} AS VARCHAR)`;
  const tail = fraction > 0 ? fraction + 1 : 0;
  if (firstZero === 0) return `repeat('0', ${whole + tail} - strlen(${text})) || ${text}`;
  const withoutZero = firstZero === undefined && fraction > 0 ? `WHEN ${size} < 1 THEN right(${text}, ${tail})` : "";
  const grouped = `format('{:,}', CAST(trunc(${size}) AS BIGINT))${tail > 0 ? ` || right(${text}, ${tail})` : ""}`;
  return `CASE ${withoutZero} WHEN ${wholePlaces.includes(",") ? `${size} >= 1000` : "FALSE"} THEN ${grouped} ELSE ${text} END`;
}

/** NULL where JavaScript must decide; undefined if it always must. */
export function writeInKernel(k: FormContext, value: Operand, template: NumberTemplate): string | undefined {
  const { whole, fraction, patterns } = template;
  const items = template.items.filter(({ pattern }) => pattern !== "FM");
  const [, before = "", wholePlaces, fractionPlaces = "", after = ""] = USUAL_SHAPE.exec(shapeOf(items)) ?? [];
  const isCompact = patterns.has("FM");
  const dropsZeros = isCompact && fractionPlaces.includes("9");
  if (wholePlaces === undefined || fraction > MAX_FRACTION || (dropsZeros && fractionPlaces.includes("0")))
    return undefined;
  return bindOnce(k, roundedSql(k, value, fraction), (number) => {
    const digits = digitsSql(`abs(${number})`, wholePlaces, template);
    const shown = dropsZeros ? `rtrim(${digits}, '0')` : digits;
    const signed = `CASE WHEN ${number} < 0 THEN '-' || ${shown} ELSE ${shown} END`;
    const width = items.length - before.length - after.length + 1;
    const padded = isCompact
      ? signed
      : bindOnce(k, signed, (text) => `repeat(' ', ${width} - strlen(${text})) || ${text}`);
    const pieces = [
      quoteText(textOf(items.slice(0, before.length))),
      padded,
      quoteText(textOf(items.slice(items.length - after.length))),
    ];
    const fits = `abs(${number}) < ${10 ** Math.min(whole, SHORT_PRECISION - 1 - fraction)}${dropsZeros ? ` AND ${number} <> 0` : ""}`;
    return `CASE WHEN ${fits} THEN ${pieces.filter((piece) => piece !== "''").join(" || ")} END`;
  });
}

/** Reads plain digits that have a place each, as a cast does. NULL for any other text; undefined for any other template. */
export function readInKernel(text: Operand, { items, whole, fraction }: NumberTemplate): string | undefined {
  if (!/^[90][90,]*(\.[90]+)?$/.test(shapeOf(items)) || whole + fraction > SHORT_PRECISION) return undefined;
  const shape = `-?\\d{1,${whole}}${fraction > 0 ? `(\\.\\d{1,${fraction}})?` : ""}`;
  return `CASE WHEN regexp_full_match(${text}, '${shape}') THEN ${NUMERIC_REPRESENTATION.fromValue(text.sql)} END`;
}
