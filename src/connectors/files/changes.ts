/** What was learned of a file means nothing once it is written again, so reading it then is an error. */
import pMap from "p-map";
import type { ReadContext } from "../../formats/format.ts";
import type { ReadableStore } from "../../storage/file-store.ts";
import { statFile } from "../../storage/reads.ts";
import { SkeinError } from "../../types/errors.ts";
import { type FingerprintedFile, isAppended, snapshotIfGrowing } from "./appends.ts";

const FILES_AT_ONCE = 16;

/** By task: the local path of the snapshot that it reads of each file that grows. */
const snapshots = new WeakMap<AbortSignal, Map<string, string>>();

const distinctFiles = (files: readonly FingerprintedFile[]): Iterable<FingerprintedFile> =>
  new Map(files.map((file) => [file.path, file])).values();

/**
 * Called after a read, it vouches for all of it. By default, only a file that was read from a snapshot may have grown.
 * An object in S3 is only ever downloaded in the version asked for.
 */
export async function requireUnchanged(
  store: ReadableStore,
  files: readonly FingerprintedFile[],
  signal: AbortSignal,
  mayGrow = (path: string): boolean => snapshots.get(signal)?.has(path) ?? false,
): Promise<void> {
  if (store.isRemote) return;
  async function check(file: FingerprintedFile): Promise<void> {
    const now = await statFile(store, file.path, signal);
    if (now?.version === file.version) return;
    if ((await isAppended(store, file, now, signal)) && mayGrow(file.path)) return;
    throw new SkeinError("STORAGE_ERROR", `${file.path} changed while the query ran. Run it again`);
  }
  await pMap(distinctFiles(files), check, { concurrency: FILES_AT_ONCE });
}

/** A context in which text files read as they were when they were listed, even if they grow. */
export async function withSnapshots(context: ReadContext, files: readonly FingerprintedFile[]): Promise<ReadContext> {
  const { store, signal } = context;
  if (store.isRemote) return context;
  const paths = snapshots.get(signal) ?? new Map<string, string>();
  snapshots.set(signal, paths);
  async function snapshot(file: FingerprintedFile): Promise<void> {
    const path = paths.get(file.path) ?? (await snapshotIfGrowing(context, file));
    if (path) paths.set(file.path, path);
  }
  await pMap(distinctFiles(files), snapshot, { concurrency: FILES_AT_ONCE });
  const localPath: ReadableStore["localPath"] = async (file, ...rest) =>
    paths.get(file.path) ?? store.localPath(file, ...rest);
  return { ...context, store: { ...store, localPath } };
}
