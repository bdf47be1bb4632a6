/** Downloads no more of a Parquet object than a read needs. */
import { neededRanges, type ParquetRead } from "../../../formats/parquet-ranges.ts";
import type { Kernel } from "../../../kernel/kernel.ts";
import type { StoredFile } from "../../../storage/file-store.ts";
import { readBytes } from "../../../storage/reads.ts";
import { namingFile } from "../errors.ts";
import type { CatalogRoot } from "./catalog-root.ts";

/** Most footers fit, and then take one request. */
const TAIL_BYTES = 65_536;
/** Up to this size, one request for everything is quicker than several. */
const SMALL_FILE_BYTES = 2 ** 20;

/** A file ends in its footer, the footer's length and `PAR1`. If it does not, the kernel will say so. */
export async function withFooter(store: CatalogRoot, file: StoredFile, signal: AbortSignal): Promise<string> {
  if (!store.isRemote || file.size <= TAIL_BYTES) return store.localPath(file, signal);
  const tail = await readBytes(store, file, -TAIL_BYTES, TAIL_BYTES, signal);
  const length = tail.toString("latin1", TAIL_BYTES - 4) === "PAR1" ? tail.readUInt32LE(TAIL_BYTES - 8) : 0;
  return store.localPath(file, signal, [[file.size - 8 - length, file.size]]);
}

export async function withChunks(
  store: CatalogRoot,
  kernel: Kernel,
  file: StoredFile,
  read: ParquetRead,
  signal: AbortSignal,
): Promise<string> {
  if (!store.isRemote || file.size <= SMALL_FILE_BYTES) return store.localPath(file, signal);
  const path = await withFooter(store, file, signal);
  const ranges = await namingFile(file.path, path, () => neededRanges(kernel, path, file.size, read, signal));
  return store.localPath(file, signal, ranges);
}
