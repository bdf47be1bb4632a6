/** Rounding of decimals and numerics, and what tells of their scale. */

import { present } from "../../../types/errors.ts";
import type { SqlType } from "../../../types/sql-type.ts";
import { decimal, INTEGER, MAX_DECIMAL_PRECISION, NUMERIC } from "../../../types/sql-type.ts";
import type { Value } from "../../../types/values.ts";
import { once } from "../../collection/lists.ts";
import type { FormContext, Operand, ScalarFunction } from "../../definition.ts";
import { operand, scalar } from "../../definition.ts";
import { knownNumber, scaleOf } from "../../numeric/constants.ts";
import { cappedDecimal } from "../../numeric/decimals.ts";
import type { Exact } from "./exact.ts";
import { roundTo, subtract, truncateTo } from "./exact.ts";
import { WIDE_VALUES } from "./numeric-arithmetic.ts";
import type { Parts } from "./numeric-representation.ts";
import { pack, powerOfTen } from "./numeric-representation.ts";
import {
  asDigits,
  digitsAtScale,
  dropDigits,
  exactFunction,
  hasRoom,
  isShort,
  packOr,
  partsOf,
  roundInDoubles,
  whenPresent,
} from "./numeric-sql.ts";

/** PostgreSQL takes more places for this many. */
const MAX_PLACES = 2000;

interface Rounding {
  readonly name: "round" | "trunc";
  readonly description: string;
  readonly compute: (value: Exact, places: number) => Exact;
}

/** The digits without the last `count` of them, which is not negative. Cutting text is quicker than dividing. */
function withoutLastDigits(digits: string, count: string): string {
  const text = `CAST(abs(${digits}) AS VARCHAR)`;
  const cut = `sign(${digits}) * ${asDigits(`'0' || left(${text}, greatest(strlen(${text}) - (${count}), 0))`)}`;
  return dropDigits("trunc", digits, count, cut);
}

function truncatedDigits({ digits, scale }: Parts, places: string): string {
  return `CASE WHEN ${places} >= ${scale} THEN TRY(${digits} * ${powerOfTen(`${places} - ${scale}`)})
    ELSE ${withoutLastDigits(digits, `${scale} - ${places}`)} END`;
}

const fixedPlaces = (constant: Value | undefined): number | undefined =>
  typeof constant === "string" && Math.abs(Number(constant)) <= MAX_DECIMAL_PRECISION ? Number(constant) : undefined;

/** A decimal that is rounded to known places stays one, if it has room for them. */
function roundedType(type: SqlType, constant: Value | undefined): SqlType {
  const places = fixedPlaces(constant);
  if (type.kind !== "decimal" || places === undefined || places < 0) return NUMERIC;
  const precision = type.precision - type.scale + 1 + places;
  return places <= type.scale || precision <= MAX_DECIMAL_PRECISION ? cappedDecimal(precision, places) : NUMERIC;
}

function toPlaces({ name, description, compute }: Rounding): ScalarFunction[] {
  const slow = exactFunction(name, (value, places = { digits: 0n, scale: 0 }) =>
    compute(value, Math.max(-MAX_PLACES, Math.min(MAX_PLACES, Number(places.digits)))),
  );
  const sql = (k: FormContext, value: Operand, places = operand("0", INTEGER, "0")): string => {
    if (k.result.kind === "decimal")
      return k.result.scale < scaleOf(value.type) ? `${name}(${value}, ${k.result.scale})` : value.sql;
    if (k.fewRows) return slow.call(value, places);
    const parts = partsOf(value);
    const kept = `greatest(${places}, 0)`;
    const digits = name === "round" ? digitsAtScale(k, parts, places.sql) : truncatedDigits(parts, places.sql);
    const whole = (knownNumber(places) ?? -1) >= 0 ? digits : `${digits} * ${powerOfTen(`${kept} - ${places}`)}`;
    const isUsual = `${places} BETWEEN -18 AND 37 AND (${places} >= 0 OR ${hasRoom(parts.digits, 0)})`;
    const known = knownNumber(places) ?? -1;
    const rare = slow.call(value, places);
    if (known < 0 || known >= 38) return packOr(k, `CASE WHEN ${isUsual} THEN ${whole} END`, kept, rare);
    const shortened = pack(roundInDoubles(name, parts.digits, `${parts.scale} - ${known}`), known);
    return `CASE WHEN ${parts.scale} >= ${known} AND ${isShort(parts.digits)} THEN ${shortened} ELSE ${packOr(k, whole, kept, rare)} END`;
  };
  // Trino's name for it must take a numeric too.
  const aliases = name === "trunc" ? ["truncate"] : [];
  const options = { aliases, fold: slow.fold, javascript: WIDE_VALUES };
  const withPlaces = `${description} to this many decimal places`;
  return [
    scalar(`${name}(decimal): decimal`, `${description} to a whole number`, sql, {
      aliases,
      fold: slow.fold,
      returns: ([type]) => roundedType(present(type), "0"),
    }),
    scalar(`${name}(numeric): numeric`, `${description} to a whole number`, sql, options),
    scalar(`${name}(decimal, integer): numeric`, withPlaces, sql, {
      ...options,
      returns: ([type], [, places]) => roundedType(present(type), places),
    }),
    scalar(`${name}(numeric, integer): numeric`, withPlaces, sql, options),
  ];
}

function toward(name: "floor" | "ceil", direction: 1 | -1, description: string, aliases?: string[]): ScalarFunction[] {
  const { fold } = exactFunction(name, (value) => {
    const whole = truncateTo(value, 0);
    const isShort = subtract(value, whole).digits * BigInt(direction) > 0n;
    return { digits: whole.digits + (isShort ? BigInt(direction) : 0n), scale: 0 };
  });
  const sql = (k: FormContext, value: Operand): string => {
    const { digits, scale } = partsOf(value);
    const general = once(k, [withoutLastDigits(digits, scale)], (whole) => {
      const fallsShort = `sign(${digits} - coalesce(${whole} * ${powerOfTen(scale)}, 0)) = ${direction}`;
      return `${whole} + CASE WHEN ${fallsShort} THEN ${direction} ELSE 0 END`;
    });
    return whenPresent([value], pack(dropDigits(name, digits, scale, general), 0));
  };
  return [
    scalar(`${name}(decimal): decimal`, description, (_, value) => `${name}(${value})`, {
      aliases,
      fold,
      returns: ([type]) => roundedType(present(type), "0"),
    }),
    scalar(`${name}(numeric): numeric`, description, sql, { aliases, fold }),
  ];
}

function leastScale(value: Operand): string {
  const { digits, scale } = partsOf(value);
  const text = `CAST(${digits} AS VARCHAR)`;
  const zeros = `strlen(${text}) - strlen(rtrim(${text}, '0'))`;
  return `CASE WHEN ${digits} = 0 THEN 0 ELSE ${scale} - least(${scale}, ${zeros}) END`;
}

function trimScale(k: FormContext, value: Operand): string {
  const { digits, scale } = partsOf(value);
  return once(k, [leastScale(value)], (least) =>
    whenPresent([least], pack(withoutLastDigits(digits, `${scale} - ${least}`), least)),
  );
}

function withScale(k: FormContext, value: Operand, scale: Operand): string {
  const own = scaleOf(value.type);
  return once(k, [partsOf(value).digits, scale.sql], (digits, wanted) => {
    const kept = `CASE WHEN ${wanted} = ${own} THEN ${digits} ELSE ${withoutLastDigits(digits, `${own} - ${wanted}`)} END`;
    return whenPresent([digits], pack(kept, wanted));
  });
}

export const NUMERIC_ROUNDING: readonly ScalarFunction[] = [
  scalar("$with_scale(decimal, integer): numeric", "The number without its zeros beyond this scale", withScale),
  ...toPlaces({ name: "round", description: "Rounded half away from zero", compute: roundTo }),
  ...toPlaces({ name: "trunc", description: "Rounded toward zero", compute: truncateTo }),
  ...toward("floor", -1, "Rounded down to a whole number"),
  ...toward("ceil", 1, "Rounded up to a whole number", ["ceiling"]),
  scalar(
    "sign(numeric): decimal",
    "-1, 0 or 1, as the number is negative, zero or positive",
    (_, value) => `sign(${partsOf(value).digits})`,
    {
      returns: () => decimal(1, 0),
    },
  ),
  scalar("scale(numeric): integer", "How many digits follow the point", (_, value) => partsOf(value).scale),
  scalar("min_scale(numeric): integer", "How many digits follow the point, without zeros at the end", (_, value) =>
    leastScale(value),
  ),
  scalar("trim_scale(numeric): numeric", "The number without zeros at the end of its fraction", trimScale),
];
