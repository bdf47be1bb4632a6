/** The operators that every SQL server spells alike. */
import type { Call, Expression } from "../../plan/expression.ts";

export const COMPARISONS: Readonly<Record<string, string>> = {
  $equal: "=",
  $not_equal: "<>",
  $less: "<",
  $less_or_equal: "<=",
  $greater: ">",
  $greater_or_equal: ">=",
};

export const ARITHMETIC: Readonly<Record<string, string>> = { $add: "+", $subtract: "-", $multiply: "*" };

/** `args` are condition, result, condition, result, ..., and perhaps the result for when none holds. */
function caseSql(args: readonly string[]): string {
  const word = (index: number): string => (index % 2 === 1 ? "THEN" : index === args.length - 1 ? "ELSE" : "WHEN");
  return `CASE ${args.map((arg, index) => `${word(index)} ${arg}`).join(" ")} END`;
}

/** Undefined if the call is none of them. */
export function logicSql({ name, args }: Call, write: (argument: Expression) => string): string | undefined {
  const writeArguments = (): string[] => args.map((argument) => write(argument));
  switch (name) {
    case "$and":
    case "$or":
      return `(${writeArguments().join(name === "$and" ? " AND " : " OR ")})`;
    case "$not":
      return `(NOT ${writeArguments()})`;
    case "$is_null":
      return `(${writeArguments()} IS NULL)`;
    case "$case":
    case "if":
      return `(${caseSql(writeArguments())})`;
    case "coalesce":
      return args.length > 1 ? `coalesce(${writeArguments().join(", ")})` : writeArguments()[0];
    default:
      return undefined;
  }
}
