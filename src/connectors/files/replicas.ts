/**
 * A worker may read its own copy of a file, whose version (inode and times) is not the one that the coordinator saw.
 * It accepts a file that has the same size and fingerprint, and has not been touched since the query started.
 */
import pMap from "p-map";
import type { StatementContext } from "../../spi/connector.ts";
import type { ReadableStore } from "../../storage/file-store.ts";
import { statFile } from "../../storage/reads.ts";
import { SkeinError } from "../../types/errors.ts";
import { isAppended } from "./appends.ts";
import { computeFingerprint } from "./fingerprint.ts";
import type { FileScan } from "./source.ts";
import type { FileRange } from "./splits.ts";

const FILES_AT_ONCE = 16;

export class ReplicaResolver {
  /** By task, so that the check after its read compares with the version that it opened. */
  private readonly versions = new WeakMap<AbortSignal, Map<string, Promise<string>>>();
  private readonly store: ReadableStore;
  private readonly origin: string;

  constructor(store: ReadableStore, origin: string) {
    this.store = store;
    this.origin = origin;
  }

  /** The scan, with the versions of this node's own files. Fails if one is not the file that was planned with. */
  async resolve(context: StatementContext, scan: FileScan): Promise<FileScan> {
    if (this.store.isRemote || scan.handle.origin === this.origin) return scan;
    const versions = this.versions.get(context.signal) ?? new Map<string, Promise<string>>();
    this.versions.set(context.signal, versions);
    const resolveRange = async (range: FileRange): Promise<FileRange> => {
      const key = JSON.stringify([range.path, range.version]);
      const version = versions.get(key) ?? this.findLocalVersion(context, range);
      versions.set(key, version);
      return { ...range, version: await version };
    };
    return { ...scan, ranges: await pMap(scan.ranges, resolveRange, { concurrency: FILES_AT_ONCE }) };
  }

  private async findLocalVersion({ signal, environment }: StatementContext, planned: FileRange): Promise<string> {
    const local = await statFile(this.store, planned.path, signal);
    if (local?.version === planned.version) return local.version;
    if (await isAppended(this.store, planned, local, signal)) return planned.version;
    const mayBeCopy = local?.size === planned.size && Math.floor(local.changedAt ?? Infinity) <= environment.startTime;
    if (mayBeCopy && (await computeFingerprint(this.store, local, signal)) === planned.fingerprint)
      return local.version;
    throw new SkeinError(
      "STORAGE_ERROR",
      `${planned.path} changed while the query ran, or a worker's copy of it differs. Run it again once all nodes have the same file`,
    );
  }
}
