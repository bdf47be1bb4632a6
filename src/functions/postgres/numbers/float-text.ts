/** Floats as PostgreSQL reads and writes them. */

import { SkeinError } from "../../../types/errors.ts";
import { postgresTypeName } from "../../../types/postgres-types.ts";
import type { SqlType } from "../../../types/sql-type.ts";
import { DOUBLE, isFloating, REAL } from "../../../types/sql-type.ts";
import type { Operand } from "../../definition.ts";
import { withFallback } from "../../fallback.ts";
import { floatValue } from "../../numeric/constants.ts";
import { castTo } from "../../numeric/decimals.ts";
import { plainNumber } from "../../numeric/number-text.ts";
import { scriptFunction } from "../../script-function.ts";
import type { TextFormat } from "../family.ts";
import type { Exact } from "./exact.ts";
import { exactOfFloat, exactText, invalidInput, roundHalfEven, trimSpace, widthOf } from "./exact.ts";
import { asDouble, whenPresent } from "./numeric-sql.ts";

const floatOutOfRange = (text: string, type: SqlType): SkeinError =>
  new SkeinError("NUMERIC_VALUE_OUT_OF_RANGE", `"${text}" is out of range for type ${postgresTypeName(type)}`);

export function readFloat(text: string, type: SqlType): string {
  const bare = trimSpace(text).toLowerCase();
  if (/^[+-]?nan$/.test(bare)) return "NaN";
  if (/^[+-]?inf(inity)?$/.test(bare)) return bare.startsWith("-") ? "-Infinity" : "Infinity";
  if (/^[+-]?0x\.?[\da-f]/.test(bare))
    throw new SkeinError("NOT_SUPPORTED", `A float in hexadecimal is not supported: "${text}"`);
  if (!/^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/.test(bare)) throw invalidInput(postgresTypeName(type), text);
  const value = floatValue(Number(bare), type);
  const isLost = Number(value) === 0 && /^[^e]*[1-9]/.test(bare);
  if (isLost || !Number.isFinite(Number(value))) throw floatOutOfRange(text, type);
  return value;
}

const readInScript = scriptFunction("read_float", ["varchar", "boolean"], "varchar", (text, isReal) =>
  readFloat(text, isReal ? REAL : DOUBLE),
);

/** Whether the number is read as this float, and is not halfway between it and the next, which PostgreSQL never writes. */
function identifies(number: Exact, float: number, isReal: boolean): boolean {
  const texts = number.scale > 0 ? [exactText(number)] : [`${number.digits}.01`, `${number.digits - 1n}.99`];
  return texts.every((text) => (isReal ? Math.fround(Number(text)) : Number(text)) === float);
}

/** The fewest digits that identify a finite float other than 0. */
function shortestText(value: number, isReal: boolean): string {
  const magnitude = Math.abs(value);
  const exact = exactOfFloat(magnitude);
  const wholeDigits = widthOf(exact.digits) - exact.scale;
  // JavaScript's own text of a double is never too long.
  let count = isReal ? 1 : Math.max(magnitude.toExponential().indexOf("e") - 1, 1);
  while (!identifies(roundHalfEven(exact, count - wholeDigits), magnitude, isReal)) count++;
  const shortest = roundHalfEven(exact, count - wholeDigits);
  const exponent = widthOf(shortest.digits) - 1 - shortest.scale;
  const sign = value < 0 ? "-" : "";
  if (exponent >= -4 && exponent < (isReal ? 6 : 15)) return sign + exactText(shortest);
  const mantissa = String(shortest.digits)
    .replace(/0+$/, "")
    .replace(/^\d(?=\d)/, "$&.");
  return `${sign}${mantissa}e${exponent < 0 ? "-" : "+"}${String(Math.abs(exponent)).padStart(2, "0")}`;
}

const writeInScript = scriptFunction("write_float", ["double", "boolean"], "varchar", shortestText);

function floatText(value: Operand): string {
  const isReal = value.type.kind === "real";
  const text = `CAST(${value} AS VARCHAR)`;
  const plain = `CASE WHEN ${value} = trunc(${value}) THEN replace(${text}, '.0', '') ELSE ${text} END`;
  // Up to 2^24 a real's plain digits are the right ones.
  const millions = `regexp_replace(printf('%.8e', CAST(${text} AS DOUBLE)), '\\.?0*e', 'e')`;
  const careful = writeInScript(asDouble(value), String(isReal));
  // Where two short texts of a real are equally near, the kernel writes all of its digits.
  const isTie = `${value} <> trunc(${value}) AND strlen(${text}) > 8 AND ${asDouble(text)} = ${value}`;
  return `CASE ${isReal ? `WHEN ${isTie} THEN ${careful}` : ""} WHEN abs(${value}) < ${isReal ? "1e6" : "1e15"} THEN ${plain}
    ${isReal ? `WHEN abs(${value}) < 16777216 THEN ${millions}` : ""}
    WHEN isfinite(${value}) THEN ${careful}
    WHEN isnan(${value}) THEN 'NaN' ELSE replace(${text}, 'inf', 'Infinity') END`;
}

/** Too few digits to overflow or underflow. */
const ordinaryFloat = (isReal: boolean): string =>
  isReal ? " *-?\\d{1,19}(\\.\\d{1,25})?([eE][+-]?0?\\d)? *" : " *-?\\d{1,40}(\\.\\d{1,40})?([eE][+-]?\\d\\d?)? *";

export const FLOAT_FORMAT: TextFormat = {
  applies: isFloating,
  parse: readFloat,
  read(k, text) {
    const isReal = k.result.kind === "real";
    const rare = whenPresent([text], readInScript(text, String(isReal)));
    const general = castTo(
      `CASE WHEN regexp_full_match(${text}, '${ordinaryFloat(isReal)}') THEN ${text} ELSE ${rare} END`,
      k.result,
    );
    return withFallback(text, plainNumber(k, text, k.result), general);
  },
  write: (_, value) => floatText(value),
};
