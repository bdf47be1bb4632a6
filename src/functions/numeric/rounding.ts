import { asDecimal } from "../../types/coercion.ts";
import { present } from "../../types/errors.ts";
import { decimal, type SqlType } from "../../types/sql-type.ts";
import { type FormContext, type Operand, type ScalarFunction, scalar } from "../definition.ts";
import { kernelLiteral } from "../representation.ts";
import { knownNumber } from "./constants.ts";
import { narrowInteger } from "./conversions.ts";
import { cappedDecimal, castTo } from "./decimals.ts";
import { FLOAT_KINDS, INTEGER_KINDS } from "./overloads.ts";

/** The type of a decimal without its fraction, with one more digit if rounding can carry. */
function wholeType(type: SqlType | undefined, carries: boolean): SqlType {
  const { precision, scale } = asDecimal(present(type));
  return decimal(Math.max(1, precision - scale + (carries && scale > 0 ? 1 : 0)), 0);
}

function toWhole(name: string, kernelName: string, description: string, aliases?: string[]): ScalarFunction[] {
  const truncates = name === "truncate";
  const sql = (_: FormContext, value: Operand): string => `${kernelName}(${value})`;
  return [
    ...(truncates ? [] : INTEGER_KINDS).map((kind) =>
      scalar(`${name}(${kind}): ${kind}`, description, (_, x) => x.sql, { aliases }),
    ),
    scalar(`${name}(decimal): decimal`, description, sql, {
      aliases,
      returns: ([type]) => wholeType(type, !truncates),
    }),
    ...FLOAT_KINDS.map((kind) => scalar(`${name}(${kind}): ${kind}`, description, sql, { aliases })),
  ];
}

/** The kernel rounds a decimal only to a constant number of places, so other arguments choose among those. */
function decimalToPlaces(k: FormContext, name: "round" | "trunc", value: Operand, places: Operand): string {
  const { precision, scale } = asDecimal(value.type);
  const at = (count: number): string => {
    if (count >= scale) return castTo(value, k.result);
    if (count >= scale - precision) return castTo(`${name}(${castTo(value, k.result)}, ${count})`, k.result);
    return `CASE WHEN ${value} IS NOT NULL THEN ${kernelLiteral("0", k.result)} END`;
  };
  const known = knownNumber(places);
  if (known !== undefined) return at(known);
  const counts = Array.from({ length: precision + 1 }, (_, index) => scale - index);
  const branches = counts.map((count) => `WHEN ${places} >= ${count} THEN ${at(count)}`);
  return `CASE ${branches.join(" ")} WHEN ${places} IS NOT NULL THEN ${at(scale - precision - 1)} END`;
}

function roundInteger(k: FormContext, value: Operand, places: Operand): string {
  if ((knownNumber(places) ?? -1) >= 0) return value.sql;
  return narrowInteger(k, `round(CAST(${value} AS HUGEINT), ${places})`);
}

/** For places before the point the kernel divides where Trino multiplies, which can differ in the last digit. */
function roundFloat(value: Operand, places: Operand): string {
  const wide = `CAST(${value} AS DOUBLE)`;
  const after = `round(${wide}, ${places})`;
  if ((knownNumber(places) ?? -1) >= 0) return after;
  return `CASE WHEN ${places} >= 0 THEN ${after} ELSE round(${wide} * pow(10, ${places})) / pow(10, ${places}) END`;
}

const TO_PLACES = "Rounded to this many decimal places, half away from zero";

export const ROUNDING_FUNCTIONS: readonly ScalarFunction[] = [
  ...toWhole("round", "round", "The nearest whole number, half away from zero"),
  ...toWhole("floor", "floor", "Rounded down to a whole number"),
  ...toWhole("ceiling", "ceil", "Rounded up to a whole number", ["ceil"]),
  ...toWhole("truncate", "trunc", "Rounded toward zero to a whole number", ["trunc"]),
  ...INTEGER_KINDS.map((kind) => scalar(`round(${kind}, integer): ${kind}`, TO_PLACES, roundInteger)),
  scalar("round(decimal, integer): decimal", TO_PLACES, (k, x, places) => decimalToPlaces(k, "round", x, places), {
    returns([type]) {
      const { precision, scale } = asDecimal(present(type));
      return cappedDecimal(precision + 1, scale);
    },
  }),
  ...FLOAT_KINDS.map((kind) =>
    scalar(`round(${kind}, integer): ${kind}`, TO_PLACES, (_, x, places) => roundFloat(x, places)),
  ),
  scalar(
    "truncate(decimal, integer): decimal",
    "Rounded toward zero to this many decimal places",
    (k, x, places) => decimalToPlaces(k, "trunc", x, places),
    { aliases: ["trunc"], returns: ([type]) => present(type) },
  ),
];
