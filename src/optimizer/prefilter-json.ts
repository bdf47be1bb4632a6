/**
 * A document whose value is wanted to equal a word must spell that word in quotes, unless it has an escape. Looking for
 * the word is far quicker than parsing, as Palkar and others show in "Filter Before You Parse" (2018).
 */

import { plainName } from "../functions/postgres/names.ts";
import { type Expression, isCall, mapSame } from "../plan/expression.ts";
import { caseWhen, FALSE, isConstant, operator, text } from "../plan/expression-builders.ts";
import { isVolatile, mayFail } from "../plan/expression-traits.ts";
import type { PlanNode, QueryPlan } from "../plan/nodes.ts";
import { mapTrees, transformUp } from "../plan/traversal.ts";
import { BOOLEAN } from "../types/sql-type.ts";

const READERS: ReadonlySet<string> = new Set(["json_extract_scalar", "$->>", "$json_keys_path"]);

/** Only a string gives such a text: no number, boolean, array or object does. */
const WORD = /^(?!(true|false|nan|infinity)$)\p{L}/iu;

/** The column that the value is read from, if a string's text is all that can make it a word. */
function documentOf(value: Expression): Expression | undefined {
  if (value.kind !== "call" || value.type.kind !== "varchar" || value.type.length !== undefined) return undefined;
  const name = plainName(value.name);
  const hasNoDefault = value.args.slice(2).every((answer) => isConstant(answer, null));
  const reads = name === "$json_value" ? hasNoDefault : READERS.has(name);
  const [document] = value.args;
  return reads && document?.kind === "column" ? document : undefined;
}

function prefiltered(predicate: Expression): Expression {
  const [value, wanted] = isCall(predicate, "$equal") ? predicate.args : [];
  const document = value && documentOf(value);
  const word = wanted?.kind === "constant" ? wanted.value : undefined;
  if (!document || typeof word !== "string" || !WORD.test(word) || mayFail(predicate) || isVolatile(predicate))
    return predicate;
  return caseWhen([[operator("$json_may_hold", [document, text(`"${word}"`)], BOOLEAN), predicate]], FALSE);
}

/** The predicate as it was while the joins were ordered. It keeps the same rows. */
export function withoutPrefilter(value: Expression): Expression {
  const [guard, predicate] = isCall(value, "$case") ? value.args : [];
  return guard && predicate && isCall(guard, "$json_may_hold") ? predicate : value;
}

function prefilterIn(node: PlanNode): PlanNode {
  if (node.kind !== "filter") return node;
  const predicates = mapSame(node.predicates, prefiltered);
  return predicates === node.predicates ? node : { ...node, predicates };
}

export const prefilterJson = (plan: QueryPlan): QueryPlan => mapTrees(plan, (tree) => transformUp(tree, prefilterIn));
