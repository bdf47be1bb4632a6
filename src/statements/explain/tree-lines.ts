import { formatBytes, pluralize } from "../../config/units.ts";
import type { Estimator } from "../../optimizer/stats/estimator.ts";
import { isPassThrough } from "../../plan/node-builders.ts";
import type { PlanNode } from "../../plan/nodes.ts";
import { operatorDetail, operatorName } from "../../plan/printing.ts";
import { childrenOf } from "../../plan/traversal.ts";

export function estimateText(node: PlanNode, estimator: Estimator): string {
  const volume = estimator.volumeOf(node);
  const rows = volume && pluralize(volume.rows, "row");
  return volume
    ? `${estimator.isObserved(node) ? `${rows} observed` : `~${rows}`}, ${formatBytes(Math.round(volume.rows * volume.width))}`
    : "size unknown";
}

export interface TreeStyle {
  figures(node: PlanNode): string;
  /** Where the node's rows come from, if its input is drawn elsewhere. */
  source(node: PlanNode): string | undefined;
}

/** One line for each operator, and one more for why it runs where it does. Mere choices of columns are left out. */
export function treeLines(node: PlanNode, style: TreeStyle, lead = "  ", indent = "  "): string[] {
  if (node.kind === "project" && node.assignments.every(isPassThrough))
    return treeLines(node.input, style, lead, indent);
  const source = style.source(node);
  const children = source === undefined ? childrenOf(node) : [];
  const { placement, revisions } = node.kind === "join" ? node : { placement: undefined, revisions: undefined };
  const notes = [
    ...(placement ? [`${placement.distribution}: ${placement.reason}`] : []),
    ...("gathered" in node && node.gathered ? [`on one worker: ${node.gathered}`] : []),
    ...(revisions ? [`changed while running: ${revisions.join(", ")}`] : []),
  ];
  return [
    `${lead}${[operatorName(node), operatorDetail(node), source].filter(Boolean).join(" ")}  [${style.figures(node)}]`,
    ...notes.map((note) => `${indent}│    ${note}`),
    ...children.flatMap((child, index) =>
      index < children.length - 1
        ? treeLines(child, style, `${indent}├─ `, `${indent}│  `)
        : treeLines(child, style, `${indent}└─ `, `${indent}   `),
    ),
  ];
}
