import { type Context, createContext, runInContext } from "node:vm";
import { SkeinError } from "../types/errors.ts";

let context: Context | undefined;

/** Runs synchronous work, and says whether it ended in time. Only `vm` can stop a regular expression that is backtracking. */
function finishesWithin(milliseconds: number, work: () => void): boolean {
  context ??= createContext();
  context.work = work;
  try {
    runInContext("work()", context, { timeout: Math.max(1, Math.ceil(milliseconds)) });
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ERR_SCRIPT_EXECUTION_TIMEOUT") throw error;
    return false;
  } finally {
    context.work = undefined;
  }
}

export interface TimeLimits {
  readonly batchMs: number;
  rowMs(index: number): number;
}

/** Nearly every batch ends within this time. */
const FIRST_SLICE_MS = 100;

/** Calls `compute` for each row, and stops at a row or a batch that takes too long. A row may be begun twice. */
export function eachRowWithin(limits: TimeLimits, what: string, rows: number, compute: (index: number) => void): void {
  const deadline = performance.now() + limits.batchMs;
  let index = 0;
  const computeRest = (): void => {
    for (; index < rows; index++) compute(index);
  };
  finishesWithin(FIRST_SLICE_MS, computeRest);
  while (index < rows) {
    const first = index;
    const left = deadline - performance.now();
    const rowMs = limits.rowMs(first);
    if (left > 0) finishesWithin(Math.min(rowMs, left), computeRest);
    if (index > first) continue;
    const limit = rowMs < left ? `${Math.round(rowMs)} ms for one value` : `${limits.batchMs} ms for one batch of rows`;
    throw new SkeinError("EXCEEDED_TIME_LIMIT", `${what} took more than ${limit}`);
  }
}
