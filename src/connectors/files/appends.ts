/** A log grows while it is queried. A scan then reads a snapshot: a copy of the lines that the query was planned with. */
import { randomUUID } from "node:crypto";
import { constants } from "node:fs";
import { copyFile, mkdir, rm, truncate } from "node:fs/promises";
import { join } from "node:path";
import { LRUCache } from "lru-cache";
import { reportFailure } from "../../config/background-failures.ts";
import { compressionOf } from "../../formats/common/file-names.ts";
import type { ReadContext } from "../../formats/format.ts";
import { formatOf } from "../../formats/index.ts";
import type { ReadableStore, StoredFile } from "../../storage/file-store.ts";
import { readBytes, statFile } from "../../storage/reads.ts";
import { SkeinError } from "../../types/errors.ts";
import { computeFingerprint } from "./fingerprint.ts";

export type FingerprintedFile = StoredFile & { readonly fingerprint?: string };

const LAST_LINE_BYTES = 2 ** 21;

/** The local paths of files that were lately seen to grow, and so may do it again in the middle of a scan. */
const growing = new LRUCache<string, true>({ max: 1000, ttl: 600_000 });

/** Whether `now` is the text of `file` with more after it. */
export async function isAppended(
  store: ReadableStore,
  file: FingerprintedFile,
  now: StoredFile | undefined,
  signal: AbortSignal,
): Promise<boolean> {
  const format = formatOf(file.path);
  const isText = (format === "csv" || format === "json") && compressionOf(file.path) === "none";
  if (!isText || !now || now.size <= file.size) return false;
  if ((await computeFingerprint(store, file, signal)) !== file.fingerprint) return false;
  growing.set(await store.localPath(file, signal), true);
  return true;
}

/** The size of the file, without a last line that was still being written. */
async function sizeOfWholeLines(store: ReadableStore, file: StoredFile, signal: AbortSignal): Promise<number> {
  const start = Math.max(file.size - LAST_LINE_BYTES, 0);
  const tail = await readBytes(store, file, start, file.size - start + 1, signal);
  if (start + tail.length === file.size) return file.size;
  const end = Math.max(tail.lastIndexOf("\n"), tail.lastIndexOf("\r"));
  return end < 0 ? file.size : start + end + 1;
}

/** The path of a snapshot, which lasts until the signal aborts. Undefined for a file that does not grow. */
export async function snapshotIfGrowing(context: ReadContext, file: FingerprintedFile): Promise<string | undefined> {
  const { store, scratchFolder, signal } = context;
  const original = await store.localPath(file, signal);
  const now = await statFile(store, file.path, signal);
  const isGrowing = now?.version === file.version ? growing.has(original) : await isAppended(store, file, now, signal);
  if (!isGrowing) return undefined;
  const path = join(scratchFolder, `snapshot-${randomUUID()}`);
  const remove = (): Promise<void> => rm(path, { force: true }).catch(reportFailure("clean-up"));
  try {
    await mkdir(scratchFolder, { recursive: true, mode: 0o700 });
    await copyFile(original, path, constants.COPYFILE_FICLONE);
    await truncate(path, await sizeOfWholeLines(store, file, signal));
    signal.throwIfAborted();
  } catch (error) {
    await remove();
    signal.throwIfAborted();
    const { code } = error as NodeJS.ErrnoException;
    throw new SkeinError("STORAGE_ERROR", `Cannot copy ${file.path}, which grows: ${code}`, undefined, {
      cause: error,
    });
  }
  signal.addEventListener("abort", remove, { once: true });
  return path;
}
