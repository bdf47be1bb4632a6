/**
 * Rows that are hashed on some of a grouping's keys are grouped by them all. So a repartition may hash only those keys
 * that later operators have too, and spare their exchanges. This is a preference: each still checks where its rows are.
 */

import type { Column, Expression } from "../../plan/expression.ts";
import { splitConditions } from "../../plan/joins.ts";
import type { PlanNode, QueryPlan } from "../../plan/nodes.ts";
import { childrenOf } from "../../plan/traversal.ts";
import type { Planning } from "../planning.ts";
import type { ColumnEstimate } from "../stats/estimate.ts";
import { estimateOf, hottestShare } from "../stats/estimate.ts";

/** A later operator moves about this many rows, unless they are hashed on some of these columns. */
export interface Preference {
  readonly columns: readonly Column[];
  rows(): number;
}

/** For one node. The nearest operators come first. */
const MAX_PREFERENCES = 8;

/** Fewer keys spread the rows less evenly, so the exchange that they spare must be of at least this share of them. */
const MIN_SPARED_SHARE = 0.1;
const MIN_VALUES_PER_WORKER = 25;
/** With so many, one key spreads them as evenly as all do, and any spared exchange is a gain. */
const AMPLE_VALUES_PER_WORKER = 2500;
/** Of one worker's share of the rows. */
const MAX_HOT_VALUE_SHARE = 0.25;

const columnsAmong = (values: readonly Expression[]): Column[] => values.filter((value) => value.kind === "column");

function renamed(
  preferences: readonly Preference[],
  sourceOf: (column: Column) => Expression | undefined,
): Preference[] {
  return preferences.map(({ columns, rows }) => ({
    columns: columnsAmong(columns.flatMap((column) => sourceOf(column) ?? [])),
    rows,
  }));
}

/** What the operators above each aggregate and window prefer of its rows. */
export function findPreferences(plan: QueryPlan, { estimator }: Planning): Map<PlanNode, readonly Preference[]> {
  const found = new Map<PlanNode, readonly Preference[]>();
  const ofShared = new Map<number, Preference[]>();
  const prefer = (keys: readonly Expression[], ...moved: PlanNode[]): Preference => ({
    columns: columnsAmong(keys),
    rows: () => Math.min(...moved.map((node) => estimator.of(node)?.rows ?? 0)),
  });

  function passDown(node: PlanNode, child: number, above: readonly Preference[]): readonly Preference[] {
    switch (node.kind) {
      case "aggregate":
        return node.partial ? above : [prefer(node.keys, node), ...above];
      case "window":
        return node.partial ? above : [prefer(node.partitionBy, node), ...above];
      case "join": {
        // What is preferred above would narrow one side's keys alone, and part it from the other.
        const keys = splitConditions(node).keys.map(({ left, right }) => (child === 0 ? left : right));
        return [prefer(keys, node.left, node.right)];
      }
      case "filter":
        return above;
      case "project":
        return renamed(above, ({ id }) => node.assignments.find(({ column }) => column.id === id)?.value);
      case "union":
        return renamed(
          above,
          ({ id }) => node.branches[child]?.columns[node.columns.findIndex((own) => own.id === id)],
        );
      default:
        return [];
    }
  }

  function visit(node: PlanNode, given: readonly Preference[]): void {
    const above = given.filter(({ columns }) => columns.length > 0).slice(0, MAX_PREFERENCES);
    if (node.kind === "aggregate" || node.kind === "window") found.set(node, above);
    if (node.kind === "reference") {
      const own = renamed(above, ({ id }) => node.fields.find(({ column }) => column.id === id)?.source);
      ofShared.set(node.shared, [...own, ...(ofShared.get(node.shared) ?? [])].slice(0, MAX_PREFERENCES));
    }
    for (const [index, child] of childrenOf(node).entries()) visit(child, passDown(node, index, above));
  }

  visit(plan.root, []);
  for (const [id, tree] of [...plan.shared].reverse()) visit(tree, ofShared.get(id) ?? []);
  return found;
}

/** One column must do it alone, since columns of one table often decide one another. */
function spreadsEvenly(column: ColumnEstimate, workers: number, valuesPerWorker: number): boolean {
  const { distinct, isGuess } = column;
  return !isGuess && distinct >= workers * valuesPerWorker && hottestShare(column) * workers <= MAX_HOT_VALUE_SHARE;
}

/** Those of the keys that a repartition of `input` should hash. */
export function narrowKeys(
  input: PlanNode,
  keys: readonly Expression[],
  preferences: readonly Preference[],
  { estimator, workers }: Planning,
): readonly Expression[] {
  const narrow = (start: readonly Expression[], valuesPerWorker: number, sparedShare: number): readonly Expression[] =>
    preferences.reduce((kept, { columns, rows }) => {
      const common = columnsAmong(kept).filter(({ id }) => columns.some((column) => column.id === id));
      const estimate = common.length > 0 && common.length < kept.length ? estimator.of(input) : undefined;
      const isEven =
        estimate && common.some((column) => spreadsEvenly(estimateOf(column, estimate), workers, valuesPerWorker));
      return isEven && rows() >= estimate.rows * sparedShare ? common : kept;
    }, start);
  return narrow(narrow(keys, MIN_VALUES_PER_WORKER, MIN_SPARED_SHARE), AMPLE_VALUES_PER_WORKER, 0);
}
