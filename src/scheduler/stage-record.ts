/** What a query keeps of each stage, for the console. It is a few words and numbers, since the history holds many. */

import { bytesOf } from "../exchange/pieces.ts";
import type { PlannedStage } from "../optimizer/stages/stage-planner.ts";
import { type Fragment, operatorsOf } from "../plan/fragment.ts";
import type { PlanNode } from "../plan/nodes.ts";
import { joinTypeOf, operatorName, printList } from "../plan/printing.ts";
import type { StageInput, StageRecord } from "../types/query-records.ts";
import type { TaskInput } from "../wire/tasks.ts";
import type { FinishedStage, TaskWork } from "./stage.ts";

const MAX_OPERATORS = 7;

function operatorLabel(node: PlanNode): string[] {
  switch (node.kind) {
    case "project":
    case "remote":
    case "reference":
      return [];
    case "scan":
      return [`Scan ${node.table.catalog}.${node.table.schema}.${node.table.name}`];
    case "join":
      return [`Join ${joinTypeOf(node)}${node.placement ? `, ${node.placement.distribution}` : ""}`];
    default:
      return [`${operatorName(node)}${"partial" in node && node.partial ? ", partial" : ""}`];
  }
}

function operatorLabels(fragment: Fragment): string[] {
  const { output } = fragment;
  const labels = [
    ...(output.kind === "write" ? [`Write ${output.target.table}`] : []),
    ...(output.kind === "client" ? [output.orderBy.length > 0 ? "Output, sorted" : "Output"] : []),
    ...operatorsOf(fragment).flatMap(operatorLabel),
  ];
  if (labels.length <= MAX_OPERATORS + 1) return labels;
  return [...labels.slice(0, MAX_OPERATORS), `and ${labels.length - MAX_OPERATORS} more`];
}

function movement({ delivery }: TaskInput, source: Fragment | undefined): Pick<StageInput, "kind" | "keys"> {
  if (delivery === "gather" || delivery === "broadcast") return { kind: delivery };
  if (delivery === "merged") return { kind: "repartition" };
  if (source?.output.kind !== "repartition") return { kind: "in place" };
  return {
    kind: "repartition",
    keys: printList(source.output.keys, (key) => (key.kind === "column" ? key.name : "…")),
  };
}

export function stageRecord(
  run: string,
  { fragment, estimator }: PlannedStage,
  work: readonly TaskWork[],
  finished: ReadonlyMap<number, FinishedStage>,
): StageRecord {
  const inputs = (work[0]?.inputs ?? []).map((input, index): StageInput => {
    const pieces = work.flatMap((task) => task.inputs[index]?.pieces ?? []);
    const rows = pieces.reduce((sum, piece) => sum + piece.rows, 0);
    const { stage } = input;
    return { stage, ...movement(input, finished.get(stage)?.fragment), rows, bytes: bytesOf(pieces) };
  });
  const estimatedRows = estimator.of(fragment.root)?.rows;
  return { run, id: fragment.id, operators: operatorLabels(fragment), estimatedRows, inputs, tasks: [] };
}
