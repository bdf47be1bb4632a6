/** A driver's error can hold its connection's settings, so only its message is kept. */
import { type ErrorName, SkeinError } from "../../types/errors.ts";
import type { Address } from "./address.ts";

/** By the start of the SQLSTATE. */
const NAMES: readonly (readonly [string, ErrorName])[] = [
  ["23", "CONSTRAINT_VIOLATION"],
  ["22003", "NUMERIC_VALUE_OUT_OF_RANGE"],
  ["42501", "PERMISSION_DENIED"],
  ["42P07", "TABLE_ALREADY_EXISTS"],
  ["42S01", "TABLE_ALREADY_EXISTS"],
];

type DriverError = Error & { readonly code?: string; readonly sqlState?: string };

const messageOf = (error: unknown): string => (error as DriverError).message || String((error as DriverError).code);

export function serverError({ catalog }: Address, error: unknown): SkeinError {
  if (error instanceof SkeinError) return error;
  const { code, sqlState = String(code) } = error as DriverError;
  const name = NAMES.find(([start]) => sqlState.startsWith(start))?.[1] ?? "JDBC_ERROR";
  return new SkeinError(name, `Catalog '${catalog}': ${messageOf(error)}`);
}

export const misconfigurationError = (catalog: string, reason: string): SkeinError =>
  new SkeinError("CONFIGURATION_INVALID", `Catalog '${catalog}': ${reason}`);

export const connectionError = ({ catalog, host, port }: Address, error: unknown): SkeinError =>
  new SkeinError("JDBC_ERROR", `Catalog '${catalog}' cannot connect to ${host}:${port}: ${messageOf(error)}`);
