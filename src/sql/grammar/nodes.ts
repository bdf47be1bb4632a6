import type { Position } from "../../types/errors.ts";
import type { SqlType } from "../../types/sql-type.ts";
import type { Call, Cast, Expression } from "../syntax/expressions.ts";

/** Builders for the nodes that other syntax is rewritten to. */

export const call = (name: string, args: readonly Expression[], at: Position): Call => ({
  kind: "call",
  name,
  args,
  at,
});

export const not = (operand: Expression, at: Position): Expression => call("$not", [operand], at);

export const cast = (value: Expression, type: SqlType, at: Position, safe = false): Cast => ({
  kind: "cast",
  value,
  type,
  safe,
  at,
});

export const stringNode = (text: string, at: Position): Expression => ({ kind: "string", text, at });

export const one = (at: Position): Expression => ({ kind: "integer", text: "1", at });

/** A function's name in the tree. PostgreSQL's clients put `pg_catalog.` before built-in functions. */
export const functionName = (parts: readonly string[]): string =>
  (parts.length === 2 && parts[0] === "pg_catalog" ? parts.slice(1) : parts).join(".");
