import { rankingCall } from "../../plan/aggregates.ts";
import { bigint, call } from "../../plan/expression-builders.ts";
import { filter, keepColumns } from "../../plan/node-builders.ts";
import type { Limit, PlanNode } from "../../plan/nodes.ts";
import { outputsOf } from "../../plan/traversal.ts";
import { partialLimit } from "../rules/limit-early.ts";
import type { Spreading } from "./spreading.ts";
import { spreadWindow } from "./windows.ts";

/** A smaller top-N is quick on one worker, however low the threshold for ranges is set. */
const MIN_KEPT_ROWS = 100;
/** Numbering takes more stages than a sort does, so it pays only from this many times the rows on. */
const GATHERED_MULTIPLE = 10;

/** An ordered LIMIT or OFFSET that keeps or skips very many rows numbers them in ranges. */
export function spreadLargeLimit(limit: Limit, spreading: Spreading): PlanNode | undefined {
  const { input, orderBy, offset, count = Infinity } = limit;
  const { estimator, settings, workers } = spreading.planning;
  const end = offset + count;
  if (orderBy.length === 0 || limit.partial || limit.merging || end < Math.max(MIN_KEPT_ROWS, settings.minRangeRows))
    return undefined;
  const rows = estimator.of(input)?.rows ?? Infinity;
  if (Math.min(rows, end * workers) < GATHERED_MULTIPLE * settings.minRangeRows || !spreading.isPartitioned(input))
    return undefined;
  const kept = (end * workers < rows && partialLimit(limit, input)) || input;
  const number = rankingCall("row_number", orderBy);
  const numbered = spreadWindow({ kind: "window", input: kept, partitionBy: [], calls: [number] }, spreading);
  const bounds = [
    ...(offset > 0 ? [call("$greater", number.output, bigint(offset))] : []),
    ...(Number.isSafeInteger(end) ? [call("$less_or_equal", number.output, bigint(end))] : []),
  ];
  return numbered && keepColumns(filter(numbered, bounds), outputsOf(limit));
}
