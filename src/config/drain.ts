import pMap, { type Options } from "p-map";

/** `pMap` for work that is cleaned up after: on a failure, it waits for the calls that are running before it rejects. */
export async function pMapAndDrain<T, R>(
  items: readonly T[],
  mapper: (item: T, index: number) => Promise<R>,
  options: Pick<Options, "concurrency">,
): Promise<R[]> {
  const calls: Promise<R>[] = [];
  function start(item: T, index: number): Promise<R> {
    const call = mapper(item, index);
    calls.push(call);
    return call;
  }
  try {
    return await pMap(items, start, options);
  } finally {
    // The first failure is the one that the caller gets.
    await Promise.allSettled(calls);
  }
}
