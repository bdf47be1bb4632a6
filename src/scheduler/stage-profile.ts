/** Operators' times for the console. A profile costs a task about 3 ms and 2% of its time, so short queries get none. */

import { type OperatorActuals, operatorsOf } from "../plan/fragment.ts";
import type { ExecutionRequest } from "./execution.ts";
import type { ScanSplits } from "./splits.ts";
import type { Stage } from "./stage.ts";
import { operatorLabel } from "./stage-record.ts";

const LONG_QUERY_MS = 1000;
/** A stage that reads so many rows is sure to take long. */
export const LARGE_STAGE_ROWS = 100_000_000;

export function rowsReadBy({ sources }: Stage, scans: readonly ScanSplits[], partitions: number): number {
  let rows = sources.reduce((sum, { stage }) => sum + stage.rows, 0);
  for (const { of, isEverywhere } of scans) {
    for (let partition = 0; partition < (isEverywhere ? 1 : partitions); partition++)
      rows += of(partition).reduce((sum, split) => sum + (split.rows ?? 0), 0);
  }
  return rows;
}

/** For a task that is about to start. */
export const isWorthProfiling = ({ record, isLarge }: Stage, { records, context }: ExecutionRequest): boolean =>
  record !== undefined &&
  (isLarge || records.isWatched === true || Date.now() - context.environment.startTime >= LONG_QUERY_MS);

export function recordProfile({ record, planned }: Stage, actuals: OperatorActuals): void {
  if (!record) return;
  record.profile ??= {
    tasks: 0,
    operators: operatorsOf(planned.fragment).map((node) => ({ label: operatorLabel(node), rows: 0, milliseconds: 0 })),
  };
  record.profile.tasks++;
  for (const [index, operator] of record.profile.operators.entries()) {
    operator.rows += actuals[index]?.rows ?? 0;
    operator.milliseconds += actuals[index]?.milliseconds ?? 0;
  }
}
