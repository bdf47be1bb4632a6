import { computeOnce, mapResumably } from "../config/planning-budget.ts";
import { constantList, MAX_PLAIN_VALUES } from "../plan/constant-lists.ts";
import { type Expression, isCall, readsNoColumn } from "../plan/expression.ts";
import { and, call, callWith, cast, not, nullOf, text } from "../plan/expression-builders.ts";
import type { ComparisonOperator } from "../sql/syntax/expressions.ts";
import { commonType } from "../types/coercion.ts";
import { present, SkeinError } from "../types/errors.ts";
import { arrayCells } from "../types/postgres-text.ts";
import { formatType, isNumeric, type SqlType, UNKNOWN } from "../types/sql-type.ts";
import { numberIn, typedLiteral } from "./literals.ts";
import type { Scope } from "./scope.ts";

const OPERATORS: Readonly<Record<ComparisonOperator, string>> = {
  "=": "$equal",
  "<>": "$not_equal",
  "<": "$less",
  "<=": "$less_or_equal",
  ">": "$greater",
  ">=": "$greater_or_equal",
};

/** As in PostgreSQL, a string literal is read as the type that it is compared with. */
export function coerceStringLiteral(value: Expression, { type }: Expression, scope: Scope): Expression {
  if (value.kind !== "constant" || value.type.kind !== "varchar" || typeof value.value !== "string") return value;
  if (isNumeric(type)) return numberIn(value.value) ?? value;
  if (type.kind === "array" && value.value.startsWith("{")) {
    const element = nullOf(type.element);
    const cells = arrayCells(value.value).map((cell) =>
      cell === null ? element : coerceStringLiteral(text(cell), element, scope),
    );
    return arrayValue(cells);
  }
  const hasTime = type.kind === "date" && value.value.includes(":");
  if (!["date", "time", "timestamp", "timestamptz", "uuid"].includes(type.kind)) return value;
  const typeName = hasTime || type.kind === "timestamptz" ? "timestamp" : type.kind;
  return typedLiteral({ typeName, text: value.value }, scope.analysis.environment.timeZone);
}

/** Reads string literals as dates if another value is one, as in `coalesce(ended, '9999-12-31')`. */
export function coerceDateLiterals(values: readonly Expression[], scope: Scope): readonly Expression[] {
  const dated = values.find(({ type }) => ["date", "timestamp", "timestamptz"].includes(type.kind));
  return dated ? values.map((value) => coerceStringLiteral(value, dated, scope)) : values;
}

export function compare(
  operator: ComparisonOperator | "distinct",
  a: Expression,
  b: Expression,
  scope: Scope,
): Expression {
  // Field by field, the equality of two rows can be a join's key.
  if (operator === "=" && isCall(a, "$row") && isCall(b, "$row") && a.args.length === b.args.length) {
    return and(a.args.map((field, index) => compare("=", field, present(b.args[index]), scope)));
  }
  const left = coerceStringLiteral(a, b, scope);
  const right = coerceStringLiteral(b, a, scope);
  return operator === "distinct" ? not(call("$not_distinct", left, right)) : call(OPERATORS[operator], left, right);
}

/** The type that all the values become. `what` names them for the error. */
export function sharedType(values: readonly { readonly type: SqlType }[], what: string): SqlType {
  return values.reduce((soFar: SqlType, { type }) => {
    const common = commonType(soFar, type);
    if (common) return common;
    const types = `${formatType(soFar)} and ${formatType(type)}`;
    throw new SkeinError("TYPE_MISMATCH", `${what} must be of one type, but no type holds both ${types}`);
  }, UNKNOWN);
}

export function castToCommonType(values: readonly Expression[], what: string): Expression[] {
  const type = computeOnce(values.length, () => sharedType(values, what));
  return mapResumably(values, (value) => cast(value, type), readsNoColumn);
}

export function arrayValue(items: readonly Expression[]): Expression {
  const elements = castToCommonType(items, "All ARRAY elements");
  const isBulk = elements.length > MAX_PLAIN_VALUES && elements.every((element) => element.kind === "constant");
  return isBulk ? constantList(elements, present(elements[0]).type) : callWith("$array", elements);
}
