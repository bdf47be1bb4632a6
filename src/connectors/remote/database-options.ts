/** The properties that the `postgresql` and `mysql` connectors share. */
import { parseBytes } from "../../config/units.ts";
import type { CatalogDefinition } from "../../spi/catalog.ts";
import { decimal, MAX_DECIMAL_PRECISION, type SqlType } from "../../types/sql-type.ts";
import { CONNECTION_PROPERTIES } from "./address.ts";
import { misconfigurationError } from "./errors.ts";

export interface DatabaseOptions {
  /** What a decimal that is wider than any of Skein's, or has no declared size, is read as. */
  readonly wideDecimal: SqlType | undefined;
  readonly readsUnknownAsText: boolean;
  readonly maxSplits: number;
  /** How many connections should share the reading of this many bytes. */
  partsFor(bytes: number): number;
}

export const DATABASE_PROPERTIES = [
  ...CONNECTION_PROPERTIES,
  "decimal-default-scale",
  "unsupported-type-handling",
  "max-splits-per-scan",
  "split-size",
];

export function databaseOptions({ name, properties }: CatalogDefinition, defaultMaxSplits: number): DatabaseOptions {
  const parseProperty = <T>(key: string, expected: string, parse: (text: string) => T | undefined): T | undefined => {
    const text = properties[key];
    const value = text === undefined ? undefined : parse(text);
    if (text !== undefined && value === undefined) throw misconfigurationError(name, `${key} must be ${expected}`);
    return value;
  };
  const wholeNumber = (key: string, least: number, most: number): number | undefined =>
    parseProperty(key, `a whole number from ${least} to ${most}`, (text) =>
      /^\d+$/.test(text) && Number(text) >= least && Number(text) <= most ? Number(text) : undefined,
    );
  const scale = wholeNumber("decimal-default-scale", 0, MAX_DECIMAL_PRECISION);
  const maxSplits = wholeNumber("max-splits-per-scan", 1, 1024) ?? defaultMaxSplits;
  const splitBytes =
    parseProperty("split-size", "a size such as 32MB", (text) => parseBytes(text) || undefined) ?? 2 ** 25;
  const handling = parseProperty("unsupported-type-handling", "FAIL or CONVERT_TO_VARCHAR", (text) =>
    ["FAIL", "CONVERT_TO_VARCHAR"].find((choice) => choice === text.toUpperCase()),
  );
  return {
    wideDecimal: scale === undefined ? undefined : decimal(MAX_DECIMAL_PRECISION, scale),
    readsUnknownAsText: handling === "CONVERT_TO_VARCHAR",
    maxSplits,
    partsFor: (bytes) => Math.max(1, Math.min(maxSplits, Math.ceil(bytes / splitBytes))),
  };
}

export function whyUnreadable(declared: string, isDecimal: boolean): string {
  const remedy = isDecimal
    ? "decimal-default-scale=N in the catalog's properties reads it as decimal(38,N)"
    : "unsupported-type-handling=CONVERT_TO_VARCHAR in the catalog's properties reads it as text";
  return `its type, ${declared}, has no counterpart in Skein. ${remedy}`;
}

/** Conditions that cut the values of `key` at these rising bounds. The ends are open, so that no value is missed. */
export function rangesAt(key: string, bounds: readonly string[]): string[][] {
  return [...bounds, undefined].map((high, index) => [
    ...(index === 0 ? [] : [`${key} >= ${bounds[index - 1]}`]),
    ...(high === undefined ? [] : [`${key} < ${high}`]),
  ]);
}
