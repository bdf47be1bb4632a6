/** What was learned of a file means nothing once it is written again, so reading it then is an error. */
import pMap from "p-map";
import type { ReadableStore, StoredFile } from "../../storage/file-store.ts";
import { statFile } from "../../storage/reads.ts";
import { SkeinError } from "../../types/errors.ts";

const FILES_AT_ONCE = 16;

/** Called after a read, it vouches for all of it. An object in S3 is only ever downloaded in the version asked for. */
export async function requireUnchanged(
  store: ReadableStore,
  files: readonly StoredFile[],
  signal: AbortSignal,
): Promise<void> {
  if (store.isRemote) return;
  const versions = new Map(files.map(({ path, version }) => [path, version]));
  await pMap(
    [...versions],
    async ([path, version]) => {
      const now = await statFile(store, path, signal);
      if (now?.version !== version) {
        throw new SkeinError("STORAGE_ERROR", `${path} changed while the query ran. Run it again`);
      }
    },
    { concurrency: FILES_AT_ONCE },
  );
}
