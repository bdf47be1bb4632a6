import type { StatementContext, TableMetadata, WriteResult } from "../../../spi/connector.ts";
import type {
  ColumnDefinition,
  Destination,
  ReplacedRows,
  Scratch,
  TableDefinition,
  TableModification,
  TableRewrite,
  UniqueKey,
} from "../../../spi/writes.ts";
import { SkeinError } from "../../../types/errors.ts";
import type { Json } from "../../../types/json.ts";
import type { Change } from "../catalog/changes.ts";
import { definitionOf } from "../catalog/definitions.ts";
import { type Claim, newWriteId } from "../catalog/garbage.ts";
import { requireColumn } from "../catalog/names.ts";
import type { Sessions } from "../catalog/sessions.ts";
import { mayShareKey } from "../files/bounds.ts";
import type { WriteHandle } from "../files/sink.ts";
import { SMALL_WRITE_ROWS } from "../files/sizes.ts";
import { fileColumn, slotRuleOf } from "../files/slots.ts";
import { type DataFile, filesNotIn, hashColumns, nullCount, rowCount, type Table } from "../model.ts";
import { tableMetadata } from "../reading/handles.ts";

export interface WritePlan {
  readonly fingerprint: string;
  /** The table as the statement saw it. Absent for a new one. */
  readonly before?: Table;
  /** The same with the definition that it will have. */
  readonly after: Table;
  /** Called at the moment of commit. */
  change(added: readonly DataFile[], removed: readonly DataFile[]): Change;
  /** Lets the next writer in. */
  finish?(): void;
}

const filesIn = (results: readonly WriteResult[]): DataFile[] =>
  results.flatMap(({ written }) => written as DataFile[]);

/** The files' own counts of NULLs enforce NOT NULL, at no cost to the write. */
function checkNotNull({ columns }: Table, files: readonly DataFile[]): void {
  const broken = columns.find(({ id, notNull }) => notNull && files.some((file) => nullCount(file, id) > 0));
  if (broken)
    throw new SkeinError("CONSTRAINT_VIOLATION", `NULL value not allowed for NOT NULL column: ${broken.name}`);
}

/** One statement's write to one table, from its claim on new files to its commit. */
export class WarehouseWrite implements TableModification, TableRewrite {
  readonly definition: TableDefinition;
  readonly distributionKey: readonly string[];
  replaced: ReplacedRows | undefined;
  private readonly sessions: Sessions;
  private readonly context: StatementContext;
  private readonly plan: WritePlan;
  private readonly claim: Claim;
  private removed: readonly DataFile[] = [];
  private applied = false;

  constructor(sessions: Sessions, context: StatementContext, plan: WritePlan) {
    this.sessions = sessions;
    this.context = context;
    this.plan = plan;
    this.definition = definitionOf(plan.after);
    this.distributionKey = hashColumns(plan.after).map(({ name }) => name);
    this.claim = { id: newWriteId(), tableId: plan.after.id, isNewTable: !plan.before };
  }

  destination(maxRows?: number): Promise<Destination> {
    return this.destinationFor(this.plan.after, maxRows !== undefined && maxRows < SMALL_WRITE_ROWS);
  }

  replace(files: readonly number[] | "all"): ReplacedRows {
    const table = this.plan.before ?? this.plan.after;
    const only = files === "all" ? undefined : files;
    this.removed = only ? only.flatMap((position) => table.files[position] ?? []) : table.files;
    this.replaced = { table: this.metadataOf(table, only), rows: rowCount(this.removed) };
    return this.replaced;
  }

  async scratch(definitions: readonly ColumnDefinition[]): Promise<Scratch> {
    const { after } = this.plan;
    const columns = definitions.map((column, index) => ({ ...column, id: index + 1 }));
    const key = this.distributionKey.map((name) => requireColumn(columns, name).id);
    const placement: Table["placement"] = key.length > 0 ? { kind: "hash", columns: key } : after.placement;
    const table: Table = { ...after, columns, placement, keys: [], sortKey: [], files: [] };
    const { handle, placement: rows } = await this.destinationFor(table, false);
    // Each task's rows lie in its own partition, or will be moved anyway, so cutting them finer gains nothing.
    const uncut: WriteHandle = { ...(handle as unknown as WriteHandle), small: true };
    return {
      destination: { handle: uncut as unknown as Json, placement: rows },
      read: (results) => this.metadataOf({ ...table, files: filesIn(results) }),
    };
  }

  keyCandidates(results: readonly WriteResult[], key: UniqueKey): { written: TableMetadata; all: TableMetadata } {
    const { after } = this.plan;
    const added = filesIn(results);
    const columns = key.columns.map((name) => requireColumn(after.columns, name));
    const rivals = filesNotIn(after.files, this.removed).filter((old) =>
      added.some((file) => mayShareKey(old, file, columns)),
    );
    return {
      written: this.metadataOf({ ...after, files: added }),
      all: this.metadataOf({ ...after, files: [...rivals, ...added] }),
    };
  }

  async commit(results: readonly WriteResult[]): Promise<void> {
    const { after } = this.plan;
    const added = filesIn(results);
    checkNotNull(after, [...added, ...filesNotIn(after.files, this.removed)]);
    const statement = this.sessions.statement(this.context);
    try {
      await this.sessions.apply(this.context, this.plan.change(added, this.removed), this.claim);
      this.applied = true;
    } finally {
      statement.conflicted = !this.applied;
    }
  }

  async close(): Promise<void> {
    this.plan.finish?.();
    this.sessions.refresh(this.context);
    if (!this.applied) await this.sessions.history.garbage.release(this.claim, undefined);
  }

  private metadataOf(table: Table, only?: readonly number[]): TableMetadata {
    return tableMetadata(table, this.plan.fingerprint, this.sessions.remember(this.context, table), only);
  }

  private async destinationFor(table: Table, small: boolean): Promise<Destination> {
    await this.sessions.history.claim(this.claim);
    const handle: WriteHandle = {
      tableId: table.id,
      writeId: this.claim.id,
      columns: table.columns.map(fileColumn),
      rule: slotRuleOf(table, this.plan.fingerprint),
      sortKey: table.sortKey,
      small,
      dealt: rowCount(filesNotIn(table.files, this.removed)),
    };
    const outputs = hashColumns(table).map((column) => table.columns.indexOf(column));
    const spread: Destination["placement"] = outputs.length > 0 ? { kind: "hashed", outputs } : { kind: "anywhere" };
    return { handle: handle as unknown as Json, placement: small ? { kind: "single" } : spread };
  }
}
