/** Explains a new sort key or partitioning. */
import { formatBytes } from "../../config/units.ts";
import { quoteIdentifier } from "../../sql/quoting.ts";
import { present } from "../../types/errors.ts";
import type { TableDesign } from "../design/design.ts";
import { readingOf, withOrder } from "../design/orders.ts";
import { countPartitions } from "../design/skipping.ts";
import { formatEstimate, formatTimes } from "../figures.ts";
import { fieldText } from "../layout.ts";
import type { TableChange } from "../target-engines.ts";
import { scansOf } from "../workload/workload.ts";
import type { TableAdvice } from "./advice.ts";
import type { Findings } from "./findings.ts";
import { countRuns } from "./in-place.ts";

export function adviceOnOrder(
  { model, before, design }: Findings,
  { table, layout, sortKey, partition }: TableChange,
): Pick<TableAdvice, "sortKey" | "partitioning"> {
  const { inputs } = model;
  const old = { ...present(before.get(table.id)), layout };
  const advised = present(design.get(table.id));
  const partitioned = withOrder(old, { ...old.order, partitioning: advised.order.partitioning });
  const explain = (column: string, means: string, from: TableDesign, to: TableDesign): string => {
    const runs = countRuns(scansOf(inputs.queries, table.id).filter(({ use }) => use.constraint.has(column)));
    const [was, is] = [from, to].map((each) => formatBytes(readingOf(each, inputs).bytes));
    return `It is filtered on ${quoteIdentifier(column)} ${formatTimes(runs)}. ${means}, its scans read about ${is} in place of ${was}.`;
  };
  const count = formatEstimate(countPartitions(table, advised.order));
  return {
    partitioning: {
      current: old.order.partitioning.map(fieldText),
      advised: advised.order.partitioning.map(fieldText),
      reasons: partition ? [explain(partition.column, `In ${count} partitions`, old, partitioned)] : [],
    },
    sortKey: {
      current: old.order.sortKey,
      advised: advised.order.sortKey,
      reasons: sortKey ? [explain(present(sortKey[0]), "Sorted by that", partitioned, advised)] : [],
    },
  };
}
