/** What was learned of a file means nothing once it is written again, so reading it then is an error. */
import { inParallel } from "../../storage/in-parallel.ts";
import { SkeinError } from "../../types/errors.ts";
import type { FileStore, StoredFile } from "./stores/store.ts";

const FILES_AT_ONCE = 16;

/** Called after a read, it vouches for all of it. An object in S3 is only ever downloaded in the version asked for. */
export async function requireUnchanged(
  store: FileStore,
  files: readonly StoredFile[],
  signal: AbortSignal,
): Promise<void> {
  if (store.isRemote) return;
  const versions = new Map(files.map(({ path, version }) => [path, version]));
  await inParallel([...versions], FILES_AT_ONCE, async ([path, version]) => {
    const [now] = await store.files({ name: path, path, isFolder: false }, () => true, signal);
    if (now?.version !== version) {
      throw new SkeinError("STORAGE_ERROR", `${path} changed while the query ran. Run it again`);
    }
  });
}
