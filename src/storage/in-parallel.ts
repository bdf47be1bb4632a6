import { pMapSettled, pMapStop } from "p-map";

/**
 * `pMap` for work that is cleaned up after. On a failure `pMap` rejects while other calls still run; this starts no
 * more, waits for them, and throws the error of the first item that failed.
 */
export async function inParallel<T, R>(
  items: readonly T[],
  concurrency: number,
  work: (item: T, index: number) => Promise<R>,
): Promise<R[]> {
  let hasFailed = false;
  async function attempt(item: T, index: number): Promise<R | typeof pMapStop> {
    if (hasFailed) return pMapStop;
    try {
      return await work(item, index);
    } catch (error) {
      hasFailed = true;
      throw error;
    }
  }
  const outcomes = await pMapSettled(items, attempt, { concurrency });
  return outcomes.map((outcome) => {
    if (outcome.status === "rejected") throw outcome.reason;
    return outcome.value as R;
  });
}
