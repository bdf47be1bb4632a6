import { type Cursor, isName } from "../cursor.ts";
import type { Token } from "../lexer.ts";
import { foldName } from "../quoting.ts";
import type { CasedName, QualifiedName } from "../syntax/names.ts";
import { A_NAME, syntaxError } from "../syntax-errors.ts";
import { startsExpression } from "./primaries.ts";

const AFTER_OPERAND = ["(", ".", "=", "<>", "!=", "<", "<=", ">", ">=", "IN", "IS", "BETWEEN"];

export function casedName(cursor: Cursor): CasedName {
  if (!isName(cursor.token)) cursor.fail(A_NAME);
  return takeName(cursor);
}

/** A name after AS or a dot, where PostgreSQL takes any word. */
export function label(cursor: Cursor): CasedName {
  return cursor.dialect === "postgresql" && cursor.token.kind === "word" ? takeName(cursor) : casedName(cursor);
}

/** Trino ignores the case of every name. PostgreSQL folds the ASCII letters of one without quotes, and keeps the rest. */
function takeName(cursor: Cursor): CasedName {
  const { kind, text, at } = cursor.advance();
  if (text === "") throw syntaxError("A quoted name cannot be empty", at);
  if (cursor.dialect === "trino") return { name: text.toLowerCase(), written: text, at };
  const name = kind === "quotedName" ? text : foldName(text);
  return { name, written: name, at };
}

export function identifier(cursor: Cursor): string {
  return casedName(cursor).name;
}

export function identifierList(cursor: Cursor): string[] {
  return cursor.parenthesizedList(identifier);
}

export function qualifiedName(cursor: Cursor): QualifiedName {
  const { at } = cursor;
  const parts = [identifier(cursor)];
  while (cursor.acceptAll(".")) parts.push(label(cursor).name);
  return { parts, at };
}

/** The list in `t (a, b)`, if there is one. */
export function columnAliases(cursor: Cursor): CasedName[] | undefined {
  return cursor.sees("(") ? cursor.parenthesizedList(casedName) : undefined;
}

/** `[AS] name`, if there is one. */
export function optionalAlias(cursor: Cursor): CasedName | undefined {
  if (cursor.acceptAll("AS")) return label(cursor);
  if (!isName(cursor.token) || startsClause(cursor)) return undefined;
  cursor.assumeAlias();
  return casedName(cursor);
}

/** The token after `LAYOUT name [(columns)]`, where the cursor is at the first of those words. */
export function afterLayoutColumns(cursor: Cursor): Token {
  let token = cursor.peek(2);
  if (token.key !== "(") return token;
  while (token.key !== ")" && token.kind !== "end") token = cursor.after(token);
  return cursor.after(token);
}

/** These keywords are not reserved, so only what follows tells a clause from an alias. */
export function startsClause(cursor: Cursor): boolean {
  if (cursor.token.isReserved) return true;
  const next = cursor.peek();
  switch (cursor.token.key) {
    case "LIMIT":
    case "OFFSET":
      return (
        next.kind === "number" || next.kind === "parameter" || ["ALL", "NULL", "CAST", "(", "-"].includes(next.key)
      );
    case "FETCH":
      return next.key === "FIRST" || next.key === "NEXT";
    case "WINDOW":
      return isName(next) && cursor.peek(2).key === "AS";
    case "TABLESAMPLE":
      return isName(next) && cursor.peek(2).key === "(";
    case "MINUS":
      return (next.key === "(" ? cursor.peek(2) : next).key === "SELECT";
    case "QUALIFY": {
      const operand = next.key === "(" ? cursor.peek(2) : next;
      return (isName(operand) || operand.kind === "number") && AFTER_OPERAND.includes(cursor.after(operand).key);
    }
    case "RETURNING":
      return next.key === "*" || (startsExpression(next) && !["LIMIT", "OFFSET", "FETCH"].includes(next.key));
    case "PARTITION":
      return next.key === "BY";
    case "LAYOUT":
      return isName(next) && afterLayoutColumns(cursor).key === "DISTRIBUTED";
    case "DISTRIBUTED":
      return ["BY", "RANDOMLY", "REPLICATED"].includes(next.key);
    default:
      return false;
  }
}
