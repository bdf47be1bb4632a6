/**
 * Keeps one statement's planning from holding up the node. Planning is a series of synchronous steps on the event loop:
 * parsing, analysis, each phase of the optimizer, writing the kernel's SQL. Each step has a budget, and after a long one
 * other clients get their turn.
 *
 * Work is counted and not timed, so a statement is accepted or refused alike on every machine.
 */
import { performance } from "node:perf_hooks";
import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import { getHeapStatistics } from "node:v8";
import { Mutex } from "async-mutex";
import { SkeinError } from "../types/errors.ts";

/** A unit is about a tenth of a microsecond. */
const MAX_UNITS_PER_STEP = 6_000_000;
const UNITS_PER_SLICE = 1_000_000;
const MIN_ITEMS_PER_SLICE = 200_000;

/** After blocking the event loop this long, planning sleeps so that a short query can finish. */
const LONG_MS = 20;
const REST_SHARE = 0.2;
const MAX_REST_MS = 200;

const MAX_HEAP_SHARE = 0.75;

export class BudgetExceeded extends SkeinError {
  constructor() {
    super(
      "QUERY_TEXT_TOO_LARGE",
      "The statement is too complex to plan. Split it up, keeping its parts in temporary tables",
    );
  }
}

/** Thrown to suspend a step. The step is then rerun, and skips the items that it has finished. */
const PAUSE = Symbol("pause");

interface Step {
  spent: number;
  /** What had been spent when the step last skipped finished items. */
  sliceStart: number;
  /** For each long list that the step maps, in order, the results so far. Absent if the step cannot pause. */
  readonly finished?: unknown[][];
  lists: number;
  isInList: boolean;
}

let current: Step | undefined;

/** Counts work against the running step, if there is one. */
export function spend(units: number): void {
  if (!current) return;
  current.spent += units;
  if (current.spent > MAX_UNITS_PER_STEP) throw new BudgetExceeded();
}

function runCounted<T>(work: () => T, finished?: Step["finished"]): T {
  const outer = current;
  current = { spent: 0, sliceStart: 0, finished, lists: 0, isInList: false };
  try {
    return work();
  } finally {
    current = outer;
  }
}

/** Runs a step at once, for a caller that cannot wait. */
export const withinBudget = <T>(work: () => T): T => runCounted(work);

/** For work that keeps its own progress: ends the slice if it is used up. */
export function pauseIfDue(): void {
  if (current?.finished && current.spent - current.sliceStart > UNITS_PER_SLICE) throw PAUSE;
}

/** Tells the step that what it has done so far was a repeat, which does not count towards the slice. */
export function startSlice(): void {
  if (current) current.sliceStart = current.spent;
}

/**
 * Maps a list that may exceed one step's budget, suspending the step as needed. Results survive the rerun, so they must
 * not refer to anything else that the step made, such as a column. Once `isIndependent` rejects a result, the rest of
 * the list is mapped without suspending.
 */
export function mapResumably<T, U>(
  items: readonly T[],
  change: (item: T) => U,
  isIndependent: (result: U) => boolean = () => true,
): U[] {
  const step = current;
  if (!step?.finished || step.isInList) return items.map((item) => change(item));
  step.finished[step.lists] ??= [];
  const results = step.finished[step.lists++] as U[];
  startSlice();
  step.isInList = true;
  try {
    while (results.length < items.length) {
      pauseIfDue();
      const result = change(items[results.length] as T);
      if (!isIndependent(result))
        return [...results, result, ...items.slice(results.length + 1).map((item) => change(item))];
      results.push(result);
    }
    return results;
  } finally {
    step.isInList = false;
  }
}

/**
 * One pass over a list of this many items, whose result survives the step's reruns. The condition of `mapResumably`
 * applies. A pass over a very long list gets a slice of its own.
 */
export function computeOnce<T>(items: number, pass: () => T): T {
  if (items < MIN_ITEMS_PER_SLICE) return mapResumably([pass], (work) => work())[0] as T;
  const useUpSlice = (): void => spend(current?.finished ? UNITS_PER_SLICE + 1 : 0);
  return mapResumably([useUpSlice, pass, useUpSlice, () => undefined], (work) => work())[1] as T;
}

const restMutex = new Mutex();

async function rest(elapsed: number): Promise<void> {
  await restMutex.runExclusive(async () => {
    // Let the previous holder of the mutex run its next step first.
    await nextTurn();
    await sleep(Math.min(elapsed * REST_SHARE, MAX_REST_MS));
  });
  const { used_heap_size: used, heap_size_limit: limit } = getHeapStatistics();
  if (used > limit * MAX_HEAP_SHARE) {
    throw new SkeinError("GENERIC_INSUFFICIENT_RESOURCES", "Too little memory is left to plan a statement this large");
  }
}

/** A clock that stands still while the event loop is idle, as when planning waits for a connector. */
const busyTime = (): number => performance.now() - performance.nodeTiming.idleTime;

/**
 * Returns a function to await between parts of long work. It yields the event loop once that has been blocked too long.
 */
export function createPacer(signal?: AbortSignal): () => Promise<void> {
  let started = busyTime();
  return async () => {
    const elapsed = busyTime() - started;
    if (elapsed >= LONG_MS) {
      await rest(elapsed);
      started = busyTime();
    }
    signal?.throwIfAborted();
  };
}

/** Runs a step, in slices if it pauses. `work` must be repeatable. */
export async function runStep<T>(work: () => T, signal?: AbortSignal): Promise<T> {
  const finished: unknown[][] = [];
  const pace = createPacer(signal);
  for (;;) {
    try {
      return runCounted(work, finished);
    } catch (error) {
      if (error !== PAUSE) throw error;
    } finally {
      await pace();
    }
  }
}
