import { formatBytes, formatDuration, pluralize } from "../../config/units.ts";
import { type FragmentOutput, type OperatorActual, operatorsOf } from "../../plan/fragment.ts";
import type { PlanNode } from "../../plan/nodes.ts";
import { printExpression, printList, printSortKeys } from "../../plan/printing.ts";
import type { StageOutput } from "../services.ts";
import { estimateText, treeLines } from "./tree-lines.ts";

const total = (numbers: readonly number[]): number => numbers.reduce((sum, number) => sum + number, 0);

function destination(output: FragmentOutput): string {
  switch (output.kind) {
    case "sample":
      return "sampled";
    case "repartition":
      if (output.ranges)
        return `cut into ${pluralize(output.ranges.count, "range")} of ${printSortKeys(output.ranges.orderBy)}`;
      return output.keys.length > 0
        ? `repartitioned on ${printList(output.keys, printExpression)}`
        : "dealt out evenly";
    case "write":
      return `${output.orderBy.length > 0 ? "sorted and " : ""}written to ${output.target.table}`;
    case "spool":
      return output.orderBy ? "sorted and spooled" : "spooled";
    case "client":
      return "to the client";
  }
}

/** What each operator did, summed over the stage's tasks. */
export function stageActuals({ fragment, results }: StageOutput): Map<PlanNode, OperatorActual> {
  const actuals = new Map<PlanNode, OperatorActual>();
  for (const [index, node] of operatorsOf(fragment).entries()) {
    const parts = results.flatMap(({ operators }) => operators?.[index] ?? []);
    const sum = (figure: keyof OperatorActual): number => total(parts.map((part) => part[figure]));
    if (parts.length > 0)
      actuals.set(node, { rows: sum("rows"), bytes: sum("bytes"), milliseconds: sum("milliseconds") });
  }
  return actuals;
}

function stageText(stage: StageOutput): string {
  const { fragment, results, bytes, milliseconds, estimator } = stage;
  const actuals = stageActuals(stage);
  const sharedIds = fragment.shared.map(([id]) => id);
  const style = {
    figures(node: PlanNode): string {
      const actual = actuals.get(node);
      const estimate = `${estimator.isObserved(node) ? "earlier" : "estimated"} ${estimateText(node, estimator)}`;
      return actual
        ? `${pluralize(actual.rows, "row")}, ${formatBytes(actual.bytes)}, ${formatDuration(actual.milliseconds)}; ${estimate}`
        : estimate;
    },
    source: (node: PlanNode): string | undefined =>
      node.kind === "reference" ? `to shared subplan ${sharedIds.indexOf(node.shared) + 1}` : undefined,
  };
  const rows = results.map((result) => result.rows);
  const output = [
    pluralize(total(rows), "row"),
    ...(bytes > 0 ? [formatBytes(bytes)] : []),
    destination(fragment.output),
  ];
  const spread = rows.length > 1 ? `; rows per task from ${Math.min(...rows)} to ${Math.max(...rows)}` : "";
  const tasks = fragment.tasks === "coordinator" ? "on the coordinator" : pluralize(results.length, "task");
  return [
    `Stage ${fragment.id}, ${tasks}, ${formatDuration(milliseconds)}: ${output.join(", ")}${spread}`,
    ...treeLines(fragment.root, style),
    ...fragment.shared.flatMap(([, tree], index) => [
      `  Shared subplan ${index + 1}`,
      ...treeLines(tree, style, "    ", "    "),
    ]),
  ].join("\n");
}

/** The stages as they ran, the last first. An operator's time is that of all its threads in all tasks. */
export const formatProfile = (stages: readonly StageOutput[]): string =>
  stages.toReversed().map(stageText).join("\n\n");
