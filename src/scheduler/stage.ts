/** A stage's tasks, and what they wrote. */

import { bytesOf } from "../exchange/pieces.ts";
import { routePieces, rowsByPartition } from "../exchange/routing.ts";
import type { PlannedStage } from "../optimizer/stages/stage-planner.ts";
import { type ColumnOutcome, type Fragment, operatorsOf, type StageOutcome } from "../plan/fragment.ts";
import { present } from "../types/errors.ts";
import type { PlacedPiece, Task, TaskInput, TaskResult } from "../wire/tasks.ts";
import type { ScanSplits } from "./splits.ts";

export interface FinishedStage extends PlannedStage {
  readonly results: readonly TaskResult[];
  readonly pieces: readonly PlacedPiece[];
  readonly milliseconds: number;
}

export type TaskWork = Pick<Task, "partition" | "splits" | "inputs">;

/** What each task reads. A partition with nothing of its own to read would give no rows, and gets no task. */
export function divideWork(
  fragment: Fragment,
  scans: readonly ScanSplits[],
  finished: ReadonlyMap<number, FinishedStage>,
  partitions: number,
): TaskWork[] {
  const remotes = new Map(
    operatorsOf(fragment).flatMap((node) =>
      node.kind === "remote" ? [[`${node.stage} ${node.delivery}`, node] as const] : [],
    ),
  );
  const workOf = (partition: number): TaskWork => ({
    partition,
    splits: Object.fromEntries(scans.map(({ scan, of }) => [scan.id, of(partition)])),
    inputs: [...remotes.values()].map((remote): TaskInput => {
      const { stage, delivery } = remote;
      const source = present(finished.get(stage));
      const pieces = routePieces(remote, source.pieces, partition, partitions);
      return { stage, delivery, pieces, columns: source.fragment.columns.map(({ id }) => id) };
    }),
  });
  if (fragment.tasks !== "partitioned") return [workOf(0)];
  const hasOwnRows = ({ partition, inputs }: TaskWork): boolean =>
    scans.some(({ isEverywhere, of }) => !isEverywhere && of(partition).length > 0) ||
    inputs.some(({ delivery, pieces }) => (delivery === "own" || delivery === "slices") && pieces.length > 0);
  return Array.from({ length: partitions }, (_, partition) => workOf(partition)).filter(hasOwnRows);
}

/** The bytes that repartitions and broadcasts bring to the task. */
export function exchangedBytes({ inputs }: TaskWork, finished: ReadonlyMap<number, FinishedStage>): number {
  const isExchanged = ({ stage, delivery }: TaskInput): boolean =>
    delivery === "broadcast" ||
    delivery === "merged" ||
    (delivery !== "gather" && finished.get(stage)?.fragment.output.kind === "repartition");
  return bytesOf(inputs.filter(isExchanged).flatMap(({ pieces }) => pieces));
}

export function outcomeOf({ fragment, results, pieces }: FinishedStage, partitions: number): StageOutcome {
  const files = results.flatMap(({ columns }) => columns);
  const columns = fragment.columns.map(({ id, type }, position): [typeof id, ColumnOutcome] => {
    const parts = files.map((file) => present(file[position]));
    const isBefore = (a: string, b: string): boolean => (type.kind === "date" ? a < b : BigInt(a) < BigInt(b));
    const bounds = parts.flatMap(({ min, max }) => [min, max]);
    const sorted = bounds.every((bound) => bound !== undefined) ? bounds.sort((a, b) => (isBefore(a, b) ? -1 : 1)) : [];
    return [id, { bytes: bytesOf(parts), min: sorted[0], max: sorted.at(-1) }];
  });
  return {
    rows: results.reduce((sum, { rows }) => sum + rows, 0),
    bytes: bytesOf(pieces),
    columns: new Map(columns),
    partitionRows: fragment.output.kind === "repartition" ? rowsByPartition(pieces, partitions) : undefined,
  };
}
