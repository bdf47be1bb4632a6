/** Records the true sizes of a plan that has run. */

import { rowsOf } from "../exchange/pieces.ts";
import type { Size } from "../optimizer/learning/observed-sizes.ts";
import { isEstimated } from "../optimizer/learning/recall.ts";
import { dependsOnTasks, type Subplan, signatureOf } from "../optimizer/learning/subplan.ts";
import { areKnown } from "../optimizer/learning/terms.ts";
import type { PlannedStage } from "../optimizer/stages/stage-planner.ts";
import { MIN_ROWS_TO_WEIGH } from "../optimizer/stats/measured.ts";
import { operatorsOf } from "../plan/fragment.ts";
import type { PlanNode } from "../plan/nodes.ts";
import { childrenOf } from "../plan/traversal.ts";
import { present } from "../types/errors.ts";
import type { Stage } from "./stage.ts";

/** Sizes this small, where no more were expected, would only push useful ones out. */
const FEW_ROWS = 20;
/** A profile costs a task about 3 ms, which only a stage that reads this many rows does not notice. */
const MIN_COUNTED_ROWS = 500_000;
const MAX_WIDTHS = 64;

/**
 * The inputs of aggregates whose rows the kernel counts in full. Below a join it drops rows by filters of its own, and
 * below a limit without an order it stops early.
 */
function countableInputs(node: PlanNode): PlanNode[] {
  if (node.kind === "join" || (node.kind === "limit" && node.orderBy.length === 0)) return [];
  const below = childrenOf(node).flatMap(countableInputs);
  return node.kind === "aggregate" ? [node.input, ...below] : below;
}

/** The node and those below it that have the same rows. */
const sameRows = (node: PlanNode): PlanNode[] => [node, ...(node.kind === "project" ? sameRows(node.input) : [])];

function countableSubplans({ fragment, description, estimator, enoughRows }: PlannedStage): [PlanNode[], Subplan][] {
  if (!description || description.hasFilters || enoughRows !== undefined) return [];
  return countableInputs(fragment.root).flatMap((input): [PlanNode[], Subplan][] => {
    const nodes = sameRows(input);
    const subplan = nodes.some(isEstimated) && estimator.describer?.of(input);
    return subplan && !dependsOnTasks(subplan) ? [[nodes, subplan]] : [];
  });
}

/** Whether to profile the stage, for sizes inside it that are not known yet. */
export const isWorthCounting = (planned: PlannedStage, rowsRead: number): boolean =>
  rowsRead >= MIN_COUNTED_ROWS &&
  countableSubplans(planned).some(([, subplan]) => !planned.estimator.sources.recall?.find(subplan));

function widthsOf(stage: Stage, subplan: Subplan): Record<number, number> | undefined {
  const { columns, output } = stage.planned.fragment;
  if (stage.rows < MIN_ROWS_TO_WEIGH || (output.kind !== "spool" && output.kind !== "repartition")) return undefined;
  const outcome = stage.outcome();
  const widths = columns.slice(0, MAX_WIDTHS).flatMap(({ id }) => {
    const bytes = outcome.columns.get(id)?.bytes;
    const term = subplan.column(id);
    return term && bytes !== undefined ? [[term.hash, Number((bytes / stage.rows).toFixed(2))]] : [];
  });
  return Object.fromEntries(widths);
}

/** For a stage of which every task has run exactly once. */
export function recordSizes(stage: Stage): void {
  const { planned, rows, bytes, receivedBytes: received, actuals } = stage;
  const { fragment, description, estimator } = planned;
  const sizes = estimator.sources.recall?.sizes;
  if (!sizes || !description) return;
  const { subplan, form } = description;
  const { kind } = fragment.output;
  if (received > 0 || kind === "spool" || kind === "repartition")
    sizes.record(form, subplan.tables, { rows, bytes, received });
  const record = (own: Subplan, node: PlanNode, size: Size): void => {
    const isTrivial = size.rows <= FEW_ROWS && (estimator.of(node)?.rows ?? 0) <= FEW_ROWS;
    if (!dependsOnTasks(own) && (!isTrivial || estimator.sources.recall?.find(own)))
      sizes.record(signatureOf(own), own.tables, size);
  };
  if (kind !== "sample") record(subplan, fragment.root, { rows, widths: widthsOf(stage, subplan) });
  if (actuals.length === 0 || actuals.includes(undefined)) return;
  const operators = operatorsOf(fragment);
  for (const [nodes, counted] of countableSubplans(planned)) {
    const counts = actuals.map(
      (task) => nodes.map((node) => task?.[operators.indexOf(node)]).find(Boolean) ?? undefined,
    );
    if (areKnown(counts)) record(counted, present(nodes[0]), { rows: rowsOf(counts) });
  }
}
