import { postgresInterval } from "../sql/grammar/intervals.ts";
import type { Expression } from "../sql/syntax/expressions.ts";

type Role = "unit" | "timestamp" | "interval" | undefined;

const ROLES: ReadonlyMap<string, readonly Role[]> = new Map([
  ["date_part", ["unit", "timestamp"]],
  ["pgdate_part", ["unit", "timestamp"]],
  ["dateadd", ["unit", undefined, "timestamp"]],
  ["datediff", ["unit", "timestamp", "timestamp"]],
  ["add_months", ["timestamp"]],
  ["last_day", ["timestamp"]],
  ["generate_series", ["timestamp", "timestamp", "interval"]],
]);

/** The date functions of PostgreSQL and Redshift take a unit without quotes, and a timestamp or interval as plain text. */
export function dateArgument(functionName: string, index: number, argument: Expression): Expression {
  const role = ROLES.get(functionName)?.[index];
  const { at } = argument;
  if (role === "unit") return argument.kind === "name" ? { kind: "string", text: argument.written, at } : argument;
  if (role === undefined || argument.kind !== "string") return argument;
  const { text } = argument;
  return role === "interval" ? postgresInterval(text, at) : { kind: "typedLiteral", typeName: "timestamp", text, at };
}
