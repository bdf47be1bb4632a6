/** What a query keeps of each stage, for the console. It is a few words and numbers, since the history holds many. */

import { type Fragment, operatorsOf } from "../plan/fragment.ts";
import type { PlanNode, Remote } from "../plan/nodes.ts";
import { joinTypeOf, operatorName, printList, printTable } from "../plan/printing.ts";
import type { StageInput, StageRecord } from "../types/query-records.ts";
import type { Stage } from "./stage.ts";

const MAX_OPERATORS = 7;
const UNLISTED: readonly PlanNode["kind"][] = ["project", "remote", "reference"];

export function operatorLabel(node: PlanNode): string {
  switch (node.kind) {
    case "remote":
      return `Read stage ${node.stage}`;
    case "scan":
      return `Scan ${printTable(node.table)}`;
    case "join":
      return `Join ${joinTypeOf(node)}${node.placement ? `, ${node.placement.distribution}` : ""}`;
    default:
      return `${operatorName(node)}${"partial" in node && node.partial ? ", partial" : ""}`;
  }
}

function operatorLabels(fragment: Fragment): string[] {
  const { output } = fragment;
  const labels = [
    ...(output.kind === "write" ? [`Write ${output.target.table}`] : []),
    ...(output.kind === "client" ? [output.orderBy.length > 0 ? "Output, sorted" : "Output"] : []),
    ...operatorsOf(fragment)
      .filter(({ kind }) => !UNLISTED.includes(kind))
      .map(operatorLabel),
  ];
  if (labels.length <= MAX_OPERATORS + 1) return labels;
  return [...labels.slice(0, MAX_OPERATORS), `and ${labels.length - MAX_OPERATORS} more`];
}

function movement({ delivery }: Remote, source: Fragment): Pick<StageInput, "kind" | "keys"> {
  if (delivery === "gather" || delivery === "broadcast") return { kind: delivery };
  if (delivery === "merged") return { kind: "repartition" };
  if (source.output.kind !== "repartition") return { kind: "in place" };
  return {
    kind: "repartition",
    keys: printList(source.output.ranges?.orderBy.map(({ value }) => value) ?? source.output.keys, (key) =>
      key.kind === "column" ? key.name : "…",
    ),
  };
}

/** Its tasks add what they read to its inputs. */
export function stageRecord(run: string, { planned: { fragment, estimator }, sources }: Stage): StageRecord {
  const inputs = sources.map(
    ({ remote, stage }): StageInput => ({
      stage: remote.stage,
      ...movement(remote, stage.planned.fragment),
      rows: 0,
      bytes: 0,
    }),
  );
  const estimatedRows = estimator.of(fragment.root)?.rows;
  return { run, id: fragment.id, operators: operatorLabels(fragment), estimatedRows, inputs, tasks: [] };
}
