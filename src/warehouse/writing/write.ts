import type { TableMetadata, WriteResult } from "../../spi/connector.ts";
import type { CommitOptions } from "../../spi/layouts.ts";
import type { PartitionToCheck, RowsToCheck } from "../../spi/writes.ts";
import {
  type Destination,
  type KeyCandidates,
  type ReplacedRows,
  SLOT_COLUMN,
  type TableDefinition,
  type TableRewrite,
  type UniqueKey,
} from "../../spi/writes.ts";
import type { Change } from "../catalog/changes.ts";
import { definitionOf } from "../catalog/definitions.ts";
import { requireColumn } from "../catalog/names.ts";
import { FileList } from "../file-list/file-list.ts";
import { mayShareKey } from "../files/bounds.ts";
import { hasLayouts } from "../layouts/layout-tables.ts";
import { LayoutUpdates } from "../layouts/updates.ts";
import { type DataFile, hashColumns, liveRowCount, rowCount, type StoredTable } from "../model.ts";
import { partitionsToCheck } from "../partitions/own-constraints.ts";
import type { Part } from "../partitions/parts.ts";
import { refuseHashPartition } from "../partitions/parts.ts";
import type { WriteHost } from "./new-files.ts";
import { filesIn, NewFiles, placementOf } from "./new-files.ts";
import { checkNewFiles } from "./not-null.ts";

export interface WritePlan {
  /** The table as the statement saw it. Absent for a new one. */
  readonly before?: StoredTable;
  /** The same with the definition that it will have. */
  readonly after: StoredTable;
  /** A new table has taken the id of the one that it replaces. */
  readonly keepsHistory?: boolean;
  /** The rewritten rows of a random table get new slots, which evens it out. */
  readonly reassignsSlots?: boolean;
  /** It writes the same rows again, with other values in at most these columns. */
  readonly changedColumns?: readonly number[];
  /** The partitions that have constraints of their own. */
  readonly constrained?: readonly Required<Part>[];
  /** Called at the moment of commit. */
  change(added: readonly DataFile[], removed: readonly DataFile[]): Change;
  /** Lets the next writer in. */
  releaseLock?(): void;
}

/** One statement's write to one table, from its claim on new files to its commit. */
export class WarehouseWrite implements TableRewrite {
  readonly definition: TableDefinition;
  readonly distributionKey: readonly string[];
  readonly hasFixedKey: boolean;
  replaced: ReplacedRows | undefined;
  protected readonly host: WriteHost;
  protected readonly plan: WritePlan;
  protected readonly files: NewFiles;
  private removed: readonly DataFile[] = [];
  private applied = false;

  constructor(host: WriteHost, plan: WritePlan) {
    this.host = host;
    this.plan = plan;
    this.definition = definitionOf(plan.after);
    this.distributionKey = hashColumns(plan.after).map(({ name }) => name);
    this.hasFixedKey = plan.after.origin === undefined && !plan.after.automatic;
    this.files = new NewFiles(host, plan.after.id, !plan.before && !plan.keepsHistory);
  }

  placement(maxRows?: number): Destination["placement"] {
    return placementOf(this.plan.after, maxRows);
  }

  destination(maxRows?: number): Promise<Destination> {
    const { after } = this.plan;
    return this.files.destination({ ...after, files: after.files.with({ removed: this.removed }) }, maxRows);
  }

  replace(files: readonly number[] | "all"): ReplacedRows {
    const table = this.plan.before ?? this.plan.after;
    refuseHashPartition(table);
    const only = files === "all" ? undefined : files;
    this.removed = only ? only.flatMap((position) => table.files.at(position) ?? []) : [...table.files];
    const metadata = this.files.metadataOf(table, only);
    const columns = metadata.columns.filter(({ name }) => !(this.plan.reassignsSlots && name === SLOT_COLUMN));
    this.replaced = { table: { ...metadata, columns }, rows: liveRowCount(this.removed) };
    return this.replaced;
  }

  keyCandidates(results: readonly WriteResult[], key: UniqueKey): KeyCandidates | undefined {
    const { after } = this.plan;
    const added = filesIn(results);
    const columns = key.columns.map((name) => requireColumn(after.columns, name));
    const rivals = this.keptFiles().matching(columns, (old) =>
      added.some((file) => mayShareKey(old, file, columns, after)),
    );
    if (rivals.length === 0 && rowCount(added) < 2) return undefined;
    // The optimizer must not take the keys to be unique yet.
    const withoutKeys = (files: readonly DataFile[]): TableMetadata =>
      this.files.metadataOf({ ...after, keys: [], files: FileList.of(files) });
    return { all: withoutKeys([...rivals, ...added]), written: rivals.length > 0 ? withoutKeys(added) : undefined };
  }

  rowsToCheck(results: readonly WriteResult[]): RowsToCheck {
    const { after } = this.plan;
    const added = filesIn(results);
    const rowsOf = (files: FileList): TableMetadata | undefined =>
      files.count > 0 ? this.files.metadataOf({ ...after, keys: [], files }) : undefined;
    return { all: rowsOf(this.keptFiles().with({ added })), written: rowsOf(FileList.of(added)) };
  }

  partitionsToCheck(results: readonly WriteResult[]): PartitionToCheck[] {
    const { after, constrained = [] } = this.plan;
    if (constrained.length === 0) return [];
    const added = filesIn(results);
    const table = { ...after, keys: [], files: this.keptFiles().with({ added }) };
    return partitionsToCheck(constrained, table, added, (files) => this.files.metadataOf({ ...table, files }));
  }

  async commit(results: readonly WriteResult[], { copyRows, updated }: CommitOptions = {}): Promise<void> {
    const { sessions, context } = this.host;
    const { after, changedColumns = updated?.map((name) => requireColumn(after.columns, name).id) } = this.plan;
    const added = filesIn(results);
    checkNewFiles(after, added);
    await sessions.commitLog.requireVisible(after.id, added);
    this.files.noteResults(results);
    const statement = sessions.statement(context);
    try {
      const layouts = new LayoutUpdates(this.files, this.changeFor(added), changedColumns);
      const seen = await sessions.snapshot(context);
      // A new table is not in the snapshot yet, and a partition has its root's layouts only there.
      if (hasLayouts(after) || hasLayouts(seen.relations.get(after.id))) await layouts.prepare(seen, copyRows);
      this.files.account();
      await sessions.apply(context, (snapshot) => layouts.apply(snapshot), this.files.claim);
      this.applied = true;
    } finally {
      statement.conflicted = !this.applied;
    }
  }

  async close(): Promise<void> {
    this.plan.releaseLock?.();
    this.host.sessions.refresh(this.host.context);
    if (!this.applied) await this.files.discard();
  }

  /** The table's files as the commit leaves them, but for the new ones. */
  protected keptFiles(): FileList {
    return this.plan.after.files.with({ removed: this.removed });
  }

  protected changeFor(added: readonly DataFile[]): Change {
    return this.plan.change(added, this.removed);
  }
}
