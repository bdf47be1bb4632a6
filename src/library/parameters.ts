import { isDate, isMap, isUint8Array } from "node:util/types";
import { quoteString } from "../sql/quoting.ts";
import { SkeinError } from "../types/errors.ts";
import type { Parameter } from "./api.ts";

function numberLiteral(value: number): string {
  return Number.isSafeInteger(value) ? String(value) : `DOUBLE '${value}'`;
}

function literal(value: unknown, number: number): string {
  const array = (items: Iterable<unknown>): string =>
    `ARRAY[${Array.from(items, (item) => literal(item, number)).join(", ")}]`;
  if (value === null || typeof value === "boolean") return String(value);
  if (typeof value === "string") return quoteString(value);
  if (typeof value === "number") return numberLiteral(value);
  if (typeof value === "bigint") return BigInt.asIntN(64, value) === value ? String(value) : `DECIMAL '${value}'`;
  if (isUint8Array(value)) return `X'${Buffer.from(value).toString("hex")}'`;
  if (Array.isArray(value)) return array(value);
  if (isMap(value)) return `MAP(${array(value.keys())}, ${array(value.values())})`;
  if (isDate(value) && !Number.isNaN(value.getTime()))
    return `TIMESTAMP '${value.toISOString().replace("T", " ").replace("Z", " UTC")}'`;
  const what = isDate(value) ? "an invalid Date" : value === undefined ? "undefined" : `this ${typeof value}`;
  throw new SkeinError("INVALID_PARAMETER_USAGE", `Parameter ${number}: ${what} has no SQL value`);
}

/** The statement is parsed apart from its values, so no value can change what it says. */
export function withParameters(sql: string, parameters: readonly Parameter[]): string {
  if (typeof sql !== "string") throw new SkeinError("SYNTAX_ERROR", "The statement must be a string");
  if (!Array.isArray(parameters)) throw new SkeinError("INVALID_PARAMETER_USAGE", "The parameters must be an array");
  if (parameters.length === 0) return sql;
  const values = Array.from(parameters, (value, index) => literal(value, index + 1));
  return `EXECUTE IMMEDIATE ${quoteString(sql)} USING ${values.join(", ")}`;
}
