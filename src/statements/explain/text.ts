import { pluralize } from "../../config/units.ts";
import { deliversResult, isOneTask } from "../../optimizer/exchanges/placement.ts";
import type { Planning } from "../../optimizer/planning.ts";
import { distributionOf, isPartitioned } from "../../plan/distribution.ts";
import type { PlanNode, QueryPlan } from "../../plan/nodes.ts";
import { printList, printSortKeys } from "../../plan/printing.ts";
import { present } from "../../types/errors.ts";
import { estimateText, treeLines } from "./tree-lines.ts";

/** The plan fragment by fragment, from the one that answers the client down. A logical plan has no exchanges to cut at. */
export function planText(plan: QueryPlan, { estimator, workers }: Planning, isDistributed: boolean): string {
  const fragments = [plan.root];
  const numberOf = (tree: PlanNode): number =>
    fragments.includes(tree) ? fragments.indexOf(tree) : fragments.push(tree) - 1;
  const style = {
    figures: (node: PlanNode): string => estimateText(node, estimator),
    source(node: PlanNode): string | undefined {
      if (node.kind === "exchange") return `from fragment ${numberOf(node.input)}`;
      return node.kind === "reference" ? `to fragment ${numberOf(present(plan.shared.get(node.shared)))}` : undefined;
    },
  };
  const isSpread = isDistributed && !isOneTask(plan, workers);
  const place = (tree: PlanNode): string => {
    if (!isDistributed) return "";
    const needsNoWorker = isOneTask(plan, workers) && tree.kind !== "exchange";
    if (tree === plan.root && !plan.target && (needsNoWorker || deliversResult(plan, workers)))
      return ", on the coordinator";
    return isSpread && isPartitioned(distributionOf(tree))
      ? `, on ${pluralize(workers, "worker")}`
      : isSpread
        ? ", on one worker"
        : ", in one task";
  };
  const order = plan.orderBy.length > 0 ? ` ordered by ${printSortKeys(plan.orderBy)}` : "";
  const output = plan.target
    ? `Write to ${plan.target.table}${order}`
    : `Output ${printList(plan.outputs, ({ name }) => name)}${order}`;
  const sections: string[] = [];
  for (const [number, tree] of fragments.entries()) {
    sections.push(
      [`Fragment ${number}${place(tree)}`, ...(number === 0 ? [`  ${output}`] : []), ...treeLines(tree, style)].join(
        "\n",
      ),
    );
  }
  return sections.join("\n\n");
}
