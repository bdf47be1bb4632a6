/**
 * Compaction holds no lock while it writes. It commits only at a moment when no statement and no transaction could
 * still delete from the files that it replaces, and otherwise it is the one that conflicts. One that a user has asked for
 * does not wait for open transactions, since a client may leave one open for good.
 */

import type { WriteResult } from "../../spi/connector.ts";
import type { CompactionEffort } from "../../spi/table-manager.ts";
import type { Destination, TableName } from "../../spi/writes.ts";
import { present, SkeinError } from "../../types/errors.ts";
import { conflict } from "../catalog/changes.ts";
import type { FileList } from "../file-list/file-list.ts";
import type { DataFile, StoredTable, WarehouseSnapshot } from "../model.ts";
import { filesOf } from "../model.ts";
import { fitToPartitions } from "../partitions/destination.ts";
import { filesOfPartition } from "../partitions/levels.ts";
import { findPart, lastStep, type Part } from "../partitions/parts.ts";
import { hasOtherHash } from "../reading/handles.ts";
import type { WriteHost } from "../writing/new-files.ts";
import { rewritePlans } from "../writing/rewrites.ts";
import type { WritePlan } from "../writing/write.ts";
import { WarehouseWrite } from "../writing/write.ts";
import type { WriteLocks } from "../writing/write-locks.ts";
import type { CompactionStep } from "./choice.ts";
import { chooseFiles } from "./choice.ts";

/** A step looks at this many of the newest files, so that its cost does not grow with the table. */
const EXAMINED_FILES = 8192;

/** How long new transactions may be kept waiting, while those that have the replaced files end. */
const DRAIN_MS = 200;

/** How long it waits for another writer's lock before it gives up. */
const LOCK_WAIT_MS = 10_000;

function newestFiles(files: FileList): DataFile[] {
  const count = Math.min(files.count, EXAMINED_FILES);
  return Array.from({ length: count }, (_, index) => present(files.at(files.count - count + index)));
}

class CompactionWrite extends WarehouseWrite {
  private readonly lockTable: () => Promise<() => void>;
  private readonly step: CompactionStep;
  private readonly effort: CompactionEffort;

  constructor(
    host: WriteHost,
    plan: WritePlan,
    step: CompactionStep,
    effort: CompactionEffort,
    lockTable: () => Promise<() => void>,
  ) {
    super(host, plan);
    this.step = step;
    this.effort = effort;
    this.lockTable = lockTable;
    this.replace(step.files.map(({ name }) => plan.after.files.positionOf(name)));
  }

  override async destination(maxRows?: number): Promise<Destination> {
    const { after } = this.plan;
    const { placement, handle } = await super.destination(maxRows);
    const sorting = { placement, handle: { ...(handle as object), clusters: after.sortKey.length > 0 } };
    return { ...sorting, fit: fitToPartitions(after, sorting, this.host.context.partitions, this.step.partitionRows) };
  }

  override async commit(results: readonly WriteResult[]): Promise<void> {
    const { after } = this.plan;
    const hasReplaced = (snapshot: WarehouseSnapshot): boolean =>
      this.step.files.some(({ name }) => filesOf(snapshot.relations.get(after.id)).get(name));
    const releaseLock = await this.lockTable();
    try {
      await this.host.sessions.gate.whileClosed(hasReplaced, DRAIN_MS, (isClear) => {
        if (!isClear && this.effort !== "all") throw conflict(after, "may still be changed");
        return super.commit(results);
      });
    } finally {
      releaseLock();
    }
  }
}

/** Without the files that a transaction has kept open for long, since it will not end in time. */
function chooseDueFiles(
  { sessions, context }: WriteHost,
  table: StoredTable,
  files: readonly DataFile[],
): CompactionStep {
  const held = sessions.gate.snapshotsOlderThan(DRAIN_MS).map(({ relations }) => filesOf(relations.get(table.id)));
  const free = files.filter((file) => !held.some((list) => list.get(file.name)));
  const choose = (among: readonly DataFile[]): CompactionStep => chooseFiles(table, among, context.partitions, "due");
  const step = choose(free);
  if (step.files.length === 0 && free.length < files.length && choose(files).files.length > 0)
    throw conflict(table, "may still be changed");
  return step;
}

/** A step for each of the table's layouts that needs one, and then for the table. */
export async function* beginCompactions(
  host: WriteHost,
  locks: WriteLocks,
  name: TableName,
  effort: CompactionEffort,
): AsyncIterable<WarehouseWrite> {
  const { context, fingerprint } = host;
  for await (const { plan, snapshot } of rewritePlans(host, name)) {
    const table = plan.after;
    const step = chooseStep(table, findPart(snapshot, name));
    if (step.files.length > 0) yield new CompactionWrite(host, plan, step, effort, () => lockTable(table));
  }

  function chooseStep(table: StoredTable, part: Part | undefined): CompactionStep {
    const readable = (files: readonly DataFile[]): DataFile[] =>
      files.filter((file) => !hasOtherHash(file, fingerprint));
    if (effort === "due") return chooseDueFiles(host, table, readable(newestFiles(table.files)));
    const step = part && lastStep(part);
    const files = step && step.level.kind !== "hash" ? filesOfPartition(table, step) : [...table.files];
    return chooseFiles(table, readable(files), context.partitions, effort);
  }

  function lockTable(table: StoredTable): Promise<() => void> {
    return locks.forStatement({ ...context, lockTimeoutMs: LOCK_WAIT_MS }, table, false).catch((error) => {
      throw error instanceof SkeinError && error.errorName === "EXCEEDED_TIME_LIMIT"
        ? conflict(table, "stays locked")
        : error;
    });
  }
}
