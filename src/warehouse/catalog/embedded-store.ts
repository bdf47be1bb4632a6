import { existsSync } from "node:fs";
import { copyFile, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { Mutex } from "async-mutex";
import { reportFailure } from "../../config/background-failures.ts";
import { logFileOf, openDatabaseFile, type SqlDatabase } from "../../kernel/database-file.ts";
import { type FileLock, tryLockFile } from "../../storage/file-lock.ts";
import { makeFolder, syncFolder, throwStorageError } from "../../storage/local-files.ts";
import { present, SkeinError } from "../../types/errors.ts";
import type { WarehouseFiles } from "../files/warehouse-files.ts";
import { TABLES_FOLDER, type WarehouseSnapshot } from "../model.ts";
import { FORMAT_VERSION, inspectMetadata, prepareForWrites } from "./format.ts";
import { createIdentity, METADATA_FILE, marksIn, requirePaired } from "./identity.ts";
import {
  type CommittedSnapshot,
  createTables,
  inTransaction,
  isInitialized,
  type MetadataStore,
  type OpenMetadataStore,
  type OpenMode,
  readSnapshot,
  writeDifference,
} from "./metadata-store.ts";
import { quarantineStraysOfVersion1 } from "./quarantine.ts";
import { CommitsLost, lostCommitsError, Witness } from "./witness.ts";

const LOCK_FILE = "metadata.lock";

/** A checkpoint follows a commit after this long, or later if checkpoints would take more than their share of the time. */
const CHECKPOINT_DELAY_MS = 1000;
const CHECKPOINT_SHARE = 0.02;

interface PendingCheckpoint {
  readonly done: Promise<void>;
  readonly finish: () => void;
}

class EmbeddedStore implements MetadataStore {
  readonly witness: Witness;
  private database: SqlDatabase;
  /** After a failed checkpoint, as on a full disk, DuckDB refuses everything until the file is opened again. */
  private needsReopening = false;
  private readonly path: string;
  private readonly lock: FileLock | undefined;
  /** Keeps checkpoints out of transactions. */
  private readonly mutex = new Mutex();
  private latest: CommittedSnapshot;
  private nextCheckpoint: PendingCheckpoint | undefined;
  private checkpointMs = 0;

  constructor(
    database: SqlDatabase,
    path: string,
    lock: FileLock | undefined,
    witness: Witness,
    latest: CommittedSnapshot,
  ) {
    this.database = database;
    this.path = path;
    this.lock = lock;
    this.witness = witness;
    this.latest = latest;
  }

  async read(): Promise<CommittedSnapshot> {
    return this.latest;
  }

  commit(_: readonly string[], change: (latest: CommittedSnapshot) => WarehouseSnapshot): Promise<CommittedSnapshot> {
    return this.mutex.runExclusive(async () => {
      if (this.needsReopening) await this.reopen();
      const { database, latest } = this;
      const next = { snapshot: change(latest), commits: latest.commits + 1 };
      await inTransaction(database, async () => {
        await writeDifference(database, latest.snapshot, next.snapshot);
        await database.query(`UPDATE skein_commits SET latest = ${next.commits}`);
      });
      // DuckDB makes its log file anew after each checkpoint.
      await syncFolder(dirname(this.path));
      this.nextCheckpoint ??= this.scheduleCheckpoint();
      this.latest = { ...next, checkpointed: this.nextCheckpoint.done };
      return this.latest;
    });
  }

  checkpoint(): Promise<void> {
    return this.mutex.runExclusive(async () => {
      if (!this.nextCheckpoint) return;
      const start = performance.now();
      await this.tryCheckpoint();
      this.checkpointMs = performance.now() - start;
      this.nextCheckpoint.finish();
    });
  }

  /** The log stays if it fails, so nothing is lost, and tables can still be read. */
  async tryCheckpoint(): Promise<void> {
    await this.database.query("CHECKPOINT").catch((error) => {
      this.needsReopening = true;
      return reportFailure("checkpoint")(error);
    });
  }

  /** DuckDB checkpoints as it closes. */
  close(): Promise<void> {
    return this.mutex.runExclusive(async () => {
      await this.database.close().finally(() => this.lock?.release());
      this.nextCheckpoint?.finish();
    });
  }

  private async reopen(): Promise<void> {
    await this.database.close();
    this.database = present(await openDatabaseFile(this.path), "the locked metadata file");
    this.needsReopening = false;
  }

  private scheduleCheckpoint(): PendingCheckpoint {
    const delay = Math.max(CHECKPOINT_DELAY_MS, this.checkpointMs / CHECKPOINT_SHARE);
    const timer = setTimeout(() => void this.checkpoint(), delay).unref();
    let resolveDone = (): void => {};
    const done = new Promise<void>((resolve) => {
      resolveDone = resolve;
    });
    const finish = (): void => {
      clearTimeout(timer);
      this.nextCheckpoint = undefined;
      resolveDone();
    };
    return { done, finish };
  }
}

/** The metadata store as a file that one process holds at a time. `folder` is the files' own, unless it `isApart`. */
export function embeddedStore(
  folder: string,
  files: WarehouseFiles,
  isApart: boolean,
  access: OpenMode,
): OpenMetadataStore {
  const path = join(folder, METADATA_FILE);
  const log = logFileOf(path);
  const shownAs = `${path} or its log ${log}`;

  function refuseAsInUse(): never {
    throw new SkeinError(
      "STORAGE_ERROR",
      `Another Skein process is using the warehouse in ${folder}. To share it, run one "skein server" on it and ` +
        "connect with --server URL; or choose another folder with --data",
    );
  }

  /** A warehouse of format version 1 has no lock file, and a reader does not create one. */
  async function takeLock(): Promise<FileLock | undefined> {
    const lockPath = join(folder, LOCK_FILE);
    if (access === "read" && !existsSync(lockPath)) return undefined;
    return (await tryLockFile(lockPath, access === "read" ? "shared" : "exclusive")) ?? refuseAsInUse();
  }

  /** Fails if the files show that there was metadata: creating a new store would hide its loss. */
  async function refuseLostMetadata(witness: Witness): Promise<void> {
    if ((await marksIn(files)).some((mark) => mark !== METADATA_FILE)) {
      throw new SkeinError(
        "STORAGE_ERROR",
        `The warehouse's metadata is not in ${path}. Restore it, or set warehouse.metadata-url`,
      );
    }
    if (!(await witness.read()) && (await files.list(TABLES_FOLDER)).length === 0) return;
    throw new CommitsLost(
      "STORAGE_ERROR",
      `The warehouse has had commits, but ${path} is missing or empty. Restore it`,
    );
  }

  async function openFile(isReadOnly: boolean): Promise<SqlDatabase> {
    const database = await openDatabaseFile(path, isReadOnly).catch((error: SkeinError) => {
      if (error.errorName !== "STORAGE_ERROR" || !existsSync(log)) throw error;
      throw lostCommitsError(`The warehouse cannot open ${shownAs}. ${error.reason}`);
    });
    return database ?? refuseAsInUse();
  }

  /** Opening for writes drops what it cannot replay of a log. So after a crash, it is checked read-only first. */
  async function inspectAfterCrash(witness: Witness): Promise<void> {
    const database = await openFile(true);
    try {
      if (!(await isInitialized(database))) return await refuseLostMetadata(witness);
      if (isApart) await requirePaired(database, files);
      await inspectMetadata(database, shownAs, witness, "read");
    } finally {
      await database.close();
    }
  }

  /** Keeps a copy of a damaged log. If DuckDB cannot open the metadata with it, and can without, the log goes. */
  async function setLogAside(): Promise<void> {
    const kept = `${log}.damaged-${Date.now()}`;
    await copyFile(log, kept).catch(throwStorageError);
    try {
      await (await openDatabaseFile(path, true))?.close();
    } catch {
      await rm(log).catch(throwStorageError);
      await openFile(true).then(
        (database) => database.close(),
        (error) => copyFile(kept, log).then(() => Promise.reject(error)),
      );
    }
  }

  async function load(database: SqlDatabase, witness: Witness): Promise<CommittedSnapshot> {
    if (!(await isInitialized(database))) {
      await refuseLostMetadata(witness);
      await inTransaction(database, async () => {
        await createTables(database);
        if (isApart) await createIdentity(database);
      });
      await syncFolder(folder);
    }
    if (isApart) await requirePaired(database, files);
    const state = await inspectMetadata(database, shownAs, witness, access);
    const snapshot = await readSnapshot(database);
    if (access === "read") return { snapshot, commits: state.commits };
    if (state.version === 1) await quarantineStraysOfVersion1(files, snapshot);
    await prepareForWrites(database, witness, state);
    if (state.version < FORMAT_VERSION) await database.query("CHECKPOINT");
    return { snapshot, commits: state.resumeAt ?? state.commits };
  }

  return async (create) => {
    const witness = new Witness(files);
    if (!existsSync(path)) {
      await refuseLostMetadata(witness);
      if (!create) return undefined;
      await makeFolder(folder);
    }
    const lock = await takeLock();
    let database: SqlDatabase | undefined;
    try {
      if (access !== "read" && existsSync(path) && existsSync(log)) {
        await inspectAfterCrash(witness).catch((error) =>
          access === "acceptLoss" ? setLogAside() : Promise.reject(error),
        );
      }
      database = await openFile(access === "read");
      const store = new EmbeddedStore(database, path, lock, witness, await load(database, witness));
      if (access !== "read" && existsSync(log)) await store.tryCheckpoint();
      return store;
    } catch (error) {
      await database?.close();
      await lock?.release();
      throw error;
    }
  };
}
