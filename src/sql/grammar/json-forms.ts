/** The standard's JSON functions. Their clauses become arguments. */
import { type Position, SkeinError } from "../../types/errors.ts";
import { formatType, isText, VARCHAR } from "../../types/sql-type.ts";
import type { Cursor } from "../cursor.ts";
import type { Expression } from "../syntax/expressions.ts";
import { notSupported, syntaxError } from "../syntax-errors.ts";
import { expression } from "./expressions.ts";
import { call, cast, stringNode } from "./nodes.ts";
import { startsExpression } from "./primaries.ts";
import { sqlType } from "./types.ts";

const booleanNode = (value: boolean, at: Position): Expression => ({ kind: "boolean", value, at });

function formatJson(cursor: Cursor): boolean {
  if (!cursor.acceptAll("FORMAT", "JSON")) return false;
  cursor.refuse(["ENCODING"], "FORMAT JSON");
  return true;
}

/** Reads `(input, path`. */
function inputAndPath(cursor: Cursor): Expression[] {
  cursor.expect("(");
  const input = expression(cursor);
  formatJson(cursor);
  cursor.expect(",");
  const path = expression(cursor);
  cursor.refuse(["PASSING"], "A JSON path with");
  return [input, path];
}

/** Reads RETURNING, for a function that gives JSON text, and returns what applies it. */
function returningClause(cursor: Cursor): (text: Expression) => Expression {
  const { at } = cursor;
  if (!cursor.accept("RETURNING")) return (text) => text;
  const type = sqlType(cursor);
  formatJson(cursor);
  if (isText(type)) return (text) => cast(text, type, at);
  if (type.kind === "varbinary") throw notSupported("RETURNING varbinary", at);
  throw new SkeinError("TYPE_MISMATCH", `Cannot output JSON value as ${formatType(type)}`, at);
}

/** The ON EMPTY and ON ERROR clauses: a value for each of `events`, if one is given. */
function behaviorClauses(
  cursor: Cursor,
  name: string,
  events: readonly ("empty" | "error")[],
  otherAnswer: (at: Position) => Expression | undefined,
): (Expression | undefined)[] {
  const given = new Map<string, Expression>();
  for (let open = events; open.length > 0; ) {
    const { at } = cursor;
    const answer = cursor.accept("ERROR") ? "fail" : otherAnswer(at);
    if (!answer) break;
    cursor.expect("ON");
    const event = cursor.expectOneOf(...open);
    const problem = event === "empty" ? "found nothing" : "met malformed JSON, or a value that does not fit its path";
    const failure = ["INVALID_FUNCTION_ARGUMENT", `${name} ${problem}`].map((text) => stringNode(text, at));
    given.set(event, answer === "fail" ? call("$fail", failure, at) : answer);
    open = open.slice(open.indexOf(event) + 1);
  }
  cursor.expect(")");
  return events.map((event) => given.get(event));
}

export function jsonExists(cursor: Cursor, name: string, at: Position): Expression {
  const args = inputAndPath(cursor);
  const [onError] = behaviorClauses(cursor, name, ["error"], (answerAt) => {
    const word = cursor.acceptOneOf("true", "false", "unknown");
    return word === "unknown" ? { kind: "null", at: answerAt } : word && booleanNode(word === "true", answerAt);
  });
  return onError ? call("$json_exists", [...args, onError], at) : call(name, args, at);
}

export function jsonValue(cursor: Cursor, name: string, at: Position): Expression {
  const args = inputAndPath(cursor);
  const type = cursor.accept("RETURNING") ? sqlType(cursor) : VARCHAR;
  const given = behaviorClauses(cursor, name, ["empty", "error"], () =>
    cursor.sees("NULL") || cursor.accept("DEFAULT") ? expression(cursor) : undefined,
  );
  return call("$json_value", [...args, ...given.map((answer) => cast(answer ?? { kind: "null", at }, type, at))], at);
}

/** How JSON_QUERY presents what it finds. */
function wrapperClause(cursor: Cursor): string {
  const wraps = cursor.acceptOneOf("with", "without");
  const wrapper = wraps === "with" ? (cursor.acceptOneOf("conditional", "unconditional") ?? "unconditional") : "plain";
  if (wraps) {
    cursor.accept("ARRAY");
    cursor.expect("WRAPPER");
  }
  const { at } = cursor;
  const quotes = cursor.acceptOneOf("keep", "omit");
  if (!quotes) return wrapper;
  if (wraps === "with") throw syntaxError("QUOTES cannot be combined WITH ARRAY WRAPPER", at);
  cursor.expect("QUOTES");
  cursor.acceptPhrase("ON", "SCALAR", "STRING");
  return quotes === "omit" ? "unquoted" : wrapper;
}

export function jsonQuery(cursor: Cursor, name: string, at: Position): Expression {
  const args = inputAndPath(cursor);
  const returned = returningClause(cursor);
  args.push(stringNode(wrapperClause(cursor), at));
  const given = behaviorClauses(cursor, name, ["empty", "error"], (answerAt) => {
    if (cursor.accept("NULL")) return { kind: "null", at: answerAt };
    if (!cursor.accept("EMPTY")) return undefined;
    return stringNode(cursor.expectOneOf("array", "object") === "array" ? "[]" : "{}", answerAt);
  });
  return returned(
    call("$json_query", [...args, ...given.map((answer): Expression => answer ?? { kind: "null", at })], at),
  );
}

/** A value as JSON text. What another of these functions gives is JSON already. */
function item(cursor: Cursor): Expression {
  const { at } = cursor;
  const value = expression(cursor);
  const isJson = formatJson(cursor) || (value.kind === "call" && /^\$json_(query|array|object)$/.test(value.name));
  return call(isJson ? "$json_text" : "$json_item", [value], at);
}

function member(cursor: Cursor): Expression[] {
  if (cursor.sees("KEY") && cursor.peek().key !== "VALUE" && startsExpression(cursor.peek())) cursor.advance();
  const key = expression(cursor);
  if (!cursor.accept(":")) cursor.expect("VALUE");
  return [key, item(cursor)];
}

/** JSON_ARRAY and JSON_OBJECT. */
export function jsonConstructor(cursor: Cursor, name: string, at: Position): Expression {
  const isObject = name === "json_object";
  cursor.expect("(");
  const isEmpty = cursor.sees(")") || cursor.sees("RETURNING");
  const parts = isEmpty ? [] : cursor.list<Expression | Expression[]>(isObject ? member : item).flat();
  const onNull = cursor.acceptOneOf("null", "absent");
  if (onNull) cursor.expect("ON", "NULL");
  if (isObject && cursor.acceptOneOf("with", "without")) {
    cursor.expect("UNIQUE");
    cursor.accept("KEYS");
  }
  const returned = returningClause(cursor);
  cursor.expect(")");
  return returned(call(`$${name}`, [booleanNode(onNull ? onNull === "null" : isObject, at), ...parts], at));
}
