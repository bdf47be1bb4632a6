import { asComparison } from "../../plan/constraint.ts";
import { type Call, type Expression, isCall, mapArguments, memoize } from "../../plan/expression.ts";
import {
  and,
  callWith,
  caseWhen,
  cast,
  conjunctsOf,
  disjunctsOf,
  foldCall,
  isConstant,
  isNull,
  not,
  operator,
  or,
} from "../../plan/expression-builders.ts";
import { fingerprint, isVolatile, sameExpression, uniqueExpressions } from "../../plan/expression-traits.ts";
import { filter, noRows } from "../../plan/node-builders.ts";
import { expressionsOf, mapExpressions, outputsOf } from "../../plan/traversal.ts";
import { isLosslessCast } from "../../types/coercion.ts";
import { present } from "../../types/errors.ts";
import { BOOLEAN, isFloating, isNested, isNumeric, sameType } from "../../types/sql-type.ts";
import type { Rule } from "./rule.ts";
import { shortenJsonAccess } from "./shorten-json-access.ts";

const NEGATED: Readonly<Record<string, string>> = {
  $equal: "$not_equal",
  $not_equal: "$equal",
  $less: "$greater_or_equal",
  $less_or_equal: "$greater",
  $greater: "$less_or_equal",
  $greater_or_equal: "$less",
};

/** Moves NOT inward. NaN fails a comparison and its opposite alike, so those of floats stay as they are. */
function negate(term: Expression): Expression {
  if (term.kind !== "call") return not(term);
  if (term.name === "$and") return or(term.args.map(negate));
  if (term.name === "$or") return and(term.args.map(negate));
  const opposite = NEGATED[term.name];
  const isTotal = term.args.every(({ type }) => !isFloating(type) && !isNested(type));
  return opposite && isTotal ? operator(opposite, term.args, BOOLEAN) : not(term);
}

/** `(a AND b) OR (a AND c)` is `a AND (b OR c)`, which can reveal a join's key. */
function factorCommonTerms(disjunction: Expression): Expression {
  const alternatives = uniqueExpressions(disjunctsOf(disjunction)).map(conjunctsOf);
  const others = alternatives.slice(1).map((terms) => new Set(terms.map(fingerprint)));
  const common = (alternatives[0] ?? []).filter(
    (term) => !isVolatile(term) && others.every((set) => set.has(fingerprint(term))),
  );
  if (common.length === 0) return disjunction;
  const shared = new Set(common.map(fingerprint));
  return and([...common, or(alternatives.map((terms) => and(terms.filter((term) => !shared.has(fingerprint(term))))))]);
}

/** A widened number compared with constants that its own type holds is compared as it is, which a scan does faster. */
function withoutWidening(call: Call): Expression | undefined {
  const comparison = asComparison(call);
  const [narrow] = comparison && isCall(comparison.value, "$cast") ? comparison.value.args : [];
  if (
    !comparison ||
    !narrow ||
    !isNumeric(narrow.type) ||
    isFloating(narrow.type) ||
    !isLosslessCast(narrow.type, comparison.value.type)
  )
    return undefined;
  const constants = comparison.constants.map((wide) => cast(wide, narrow.type));
  const areExact = comparison.constants.every((wide, index) =>
    sameExpression(cast(present(constants[index]), wide.type), wide),
  );
  return areExact ? operator(comparison.name, [narrow, ...constants], BOOLEAN) : undefined;
}

/** `CASE WHEN a IS NOT NULL THEN a ELSE b END` of two columns, in the form that is known to merge a full join's keys. */
function asCoalesce({ args, type }: Call): Expression | undefined {
  const [condition, first, second] = args;
  if (args.length !== 3 || !condition || first?.kind !== "column" || second?.kind !== "column") return undefined;
  const isPlain = !isNested(type) && sameType(first.type, type) && sameType(second.type, type);
  return isPlain && sameExpression(condition, not(isNull(first))) ? callWith("coalesce", [first, second]) : undefined;
}

function simplifyCall(call: Call): Expression {
  const { args } = call;
  switch (call.name) {
    case "$and":
      return and(args);
    case "$or":
      return factorCommonTerms(or(args));
    case "$not":
      return negate(present(args[0]));
    case "$is_null":
      return isNull(present(args[0]));
    case "$case":
      return (
        asCoalesce(call) ??
        caseWhen(
          args.flatMap((result, index) => (index % 2 === 1 ? [[present(args[index - 1]), result] as const] : [])),
          present(args.at(-1)),
        )
      );
    default:
      return withoutWidening(call) ?? shortenJsonAccess(call) ?? foldCall(call);
  }
}

const isSameCall = (a: Expression, b: Call): boolean =>
  isCall(a, b.name) && a.args.length === b.args.length && a.args.every((argument, index) => argument === b.args[index]);

/** Returns the same object if there is nothing to simplify. */
export const simplifyExpression: (expression: Expression) => Expression = memoize((original: Expression) => {
  const expression = mapArguments(original, simplifyExpression);
  if (expression.kind !== "call") return expression;
  const result = simplifyCall(expression);
  return isSameCall(result, expression) ? expression : result;
});

const neverHolds = (predicate: Expression): boolean => predicate.kind === "constant" && predicate.value !== true;

/** Each step gives an expression with the same value in three-valued logic. */
export const simplifyExpressions: Rule = {
  name: "simplifyExpressions",
  on: "any",
  apply(node) {
    const expressions = expressionsOf(node);
    if (expressions.some((expression) => expression.kind === "call" && simplifyExpression(expression) !== expression)) {
      return mapExpressions(node, simplifyExpression);
    }
    if (node.kind !== "filter" && node.kind !== "join") return undefined;
    if (expressions.some(neverHolds) && (node.kind === "filter" || node.type === "inner"))
      return noRows(outputsOf(node));
    if (!expressions.some((term) => isCall(term, "$and") || isConstant(term, true))) return undefined;
    return node.kind === "filter"
      ? filter(node.input, expressions)
      : { ...node, conditions: expressions.flatMap(conjunctsOf) };
  },
};
