import pMap from "p-map";
import { withScopedSignal } from "../../storage/reads.ts";
import type { ReadContext } from "../format.ts";

const FILES_AT_ONCE = 8;

/** Runs `work` on a few files at a time. What it downloads of one is released as soon as that one is done. */
export function mapFiles<File, Result>(
  context: ReadContext,
  files: readonly File[],
  work: (context: ReadContext, file: File) => Promise<Result>,
): Promise<Result[]> {
  const mapper = (file: File): Promise<Result> =>
    withScopedSignal(context.signal, (signal) => work({ ...context, signal }, file));
  return pMap(files, mapper, { concurrency: FILES_AT_ONCE });
}
