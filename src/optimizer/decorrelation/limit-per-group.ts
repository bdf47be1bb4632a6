import { rankingCall } from "../../plan/aggregates.ts";
import type { Column } from "../../plan/expression.ts";
import { bigint, call } from "../../plan/expression-builders.ts";
import { filter } from "../../plan/node-builders.ts";
import type { Limit, PlanNode } from "../../plan/nodes.ts";

/** The limit, applied to each group of its input by itself. */
export function limitPerGroup({ input, orderBy, offset, count }: Limit, partitionBy: readonly Column[]): PlanNode {
  const number = rankingCall("row_number", orderBy);
  return filter({ kind: "window", input, partitionBy, calls: [number] }, [
    ...(offset > 0 ? [call("$greater", number.output, bigint(offset))] : []),
    ...(count === undefined ? [] : [call("$less_or_equal", number.output, bigint(offset + count))]),
  ]);
}
