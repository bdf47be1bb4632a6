/** A finished build side tells which probe rows can match, so that the others are dropped before they are shuffled. */
import { underlyingColumn } from "../../plan/constraint.ts";
import { type Column, copyColumn, type Expression } from "../../plan/expression.ts";
import { call, constant, FALSE } from "../../plan/expression-builders.ts";
import type { StageOutcome } from "../../plan/fragment.ts";
import { keepsUnmatched, splitConditions, withRevision } from "../../plan/joins.ts";
import { filterableSource } from "../../plan/lineage.ts";
import { filter, join } from "../../plan/node-builders.ts";
import type { Join, PlanNode, Remote } from "../../plan/nodes.ts";
import { mapChildren } from "../../plan/traversal.ts";
import { present } from "../../types/errors.ts";
import { broadcast } from "../exchanges/moves.ts";
import { isSemiJoinFilterCheaper } from "../joins/cost.ts";
import type { Planning } from "../planning.ts";

/** Rows matter only if their `column` has a value that the stage wrote in its column `key`. */
export interface DynamicFilter {
  readonly column: Column;
  readonly build: Remote;
  readonly key: Column;
}

/** What a join, whose build side is a finished stage, lets its probe side drop. */
export function filtersOf(node: Join): DynamicFilter[] {
  const build = node.right.kind === "exchange" ? node.right.input : node.right;
  if (build.kind !== "remote" || keepsUnmatched(node.type, "left")) return [];
  return splitConditions(node).keys.flatMap(({ left, right, nullSafe }) => {
    const column = underlyingColumn(left);
    const key = build.fields.find((field) => field.column.id === underlyingColumn(right)?.id)?.source;
    return column && key && !nullSafe ? [{ column, build, key }] : [];
  });
}

export const filtersBelow = (node: PlanNode, child: number, filters: readonly DynamicFilter[]): DynamicFilter[] =>
  filters.flatMap((each) => {
    const column = filterableSource(node, child, each.column);
    return column ? [{ ...each, column }] : [];
  });

/** Bounds cost next to nothing, and let a scan skip whole files. */
function boundsOf({ column, key: { id, type } }: DynamicFilter, outcome: StageOutcome): Expression[] {
  if (outcome.rows === 0) return [FALSE];
  const { min, max } = outcome.columns.get(id) ?? {};
  if (min === undefined || max === undefined) return [];
  return [call("$greater_or_equal", column, constant(min, type)), call("$less_or_equal", column, constant(max, type))];
}

function addSemiJoinFilter(input: PlanNode, { column, build, key: source }: DynamicFilter): Join {
  const key = copyColumn(source);
  const keys = broadcast({ ...build, fields: [{ column: key, source }] });
  const placement = { distribution: "replicated", reason: "it has only the build side's keys" } as const;
  return {
    ...withRevision(join("semi", input, keys, [call("$equal", column, key)]), "added as a dynamic filter"),
    placement,
  };
}

/** The fragment with each filter as near to its scans as it goes, in the forms that pay. */
export function withDynamicFilters(
  root: PlanNode,
  filters: readonly DynamicFilter[],
  outcomes: ReadonlyMap<number, StageOutcome>,
  { estimator, workers }: Planning,
): PlanNode {
  const outcomeOf = ({ build }: DynamicFilter): StageOutcome => present(outcomes.get(build.stage));
  const addRangeFilters = (node: PlanNode, own: readonly DynamicFilter[]): PlanNode => {
    if (own.length === 0 || node.kind === "exchange") return node;
    if (node.kind !== "scan")
      return mapChildren(node, (child, index) => addRangeFilters(child, filtersBelow(node, index, own)));
    return filter(
      node,
      own.flatMap((each) => boundsOf(each, outcomeOf(each))),
    );
  };
  return filters.reduce(
    (input: PlanNode, each) => {
      const filtered = addSemiJoinFilter(input, each);
      const before = estimator.volumeOf(input);
      const after = estimator.volumeOf(filtered);
      const keys = estimator.volumeOf(each.build);
      return before &&
        after &&
        keys &&
        outcomeOf(each).rows > 0 &&
        isSemiJoinFilterCheaper(before, after, keys, workers)
        ? filtered
        : input;
    },
    addRangeFilters(root, filters),
  );
}
