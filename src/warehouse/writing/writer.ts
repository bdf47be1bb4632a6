import type { Alteration } from "../../spi/alterations.ts";
import type { StatementContext } from "../../spi/connector.ts";
import type { CopyRows, LayoutDefinition } from "../../spi/layouts.ts";
import type { CompactionEffort, TableManager } from "../../spi/table-manager.ts";
import type { TableDefinition, TableLoader, TableName, TablePart, TableRewrite } from "../../spi/writes.ts";
import { addRelation, conflict, requireAllSeen, requireSameDependencies } from "../catalog/changes.ts";
import { automaticPlacement, newTable } from "../catalog/definitions.ts";
import { publicName, writableName } from "../catalog/names.ts";
import type { Sequences } from "../catalog/sequences.ts";
import type { Sessions } from "../catalog/sessions.ts";
import { beginCompactions } from "../compaction/compaction.ts";
import { FileList } from "../file-list/file-list.ts";
import type { FileAccess } from "../files/live-rows.ts";
import { hashFingerprint } from "../files/slots.ts";
import { buildLayout } from "../layouts/build.ts";
import { WarehouseRefresh } from "../materialized-views/refresh.ts";
import type { DataFile } from "../model.ts";
import { findRelation, type StoredRelation, type StoredTable, type WarehouseSnapshot } from "../model.ts";
import { planPartitionAlteration } from "../partitions/alterations.ts";
import { constrainedParts } from "../partitions/own-constraints.ts";
import { requireRoot } from "../partitions/parts.ts";
import { planAlteration } from "./alteration.ts";
import { CatalogManager } from "./catalog-manager.ts";
import { hasUniqueIndex, swapFiles } from "./conflicts.ts";
import { WarehouseModification } from "./modification.ts";
import type { WriteHost } from "./new-files.ts";
import { checkKeptFiles } from "./not-null.ts";
import { rewritePlans } from "./rewrites.ts";
import { WarehouseWrite, type WritePlan } from "./write.ts";

/** What a write starts from. */
type WriteBase = Required<Pick<WritePlan, "before" | "releaseLock">>;

/**
 * Begins writes. The rules in conflicts.ts alone keep tables right. Locks only save retries: outside transactions,
 * statements that would conflict on a table wait for each other, while plain inserts run beside them.
 */
export class WarehouseWriter extends CatalogManager implements TableLoader, TableManager {
  private readonly access: FileAccess;

  constructor(access: FileAccess, sessions: Sessions, sequences: Sequences) {
    super(sessions, sequences);
    this.access = access;
  }

  async create(
    context: StatementContext,
    table: TableName,
    definition: TableDefinition,
    replace: boolean,
  ): Promise<WarehouseWrite> {
    const created = newTable(await this.sessions.snapshot(context), writableName(context, table), definition);
    const fresh = definition.dropsOnCommit ? { ...created, endsWith: context.transactionId } : created;
    const begin = async (releaseLock?: () => void): Promise<WarehouseWrite> => {
      const seen = await this.sessions.snapshot(context);
      const old = replace ? findRelation(seen, fresh) : undefined;
      const after = old?.kind === "table" ? { ...fresh, id: old.id, lineage: fresh.id } : fresh;
      addRelation(seen, after, replace);
      const replacedIn = (snapshot: WarehouseSnapshot): StoredRelation[] =>
        [findRelation(snapshot, after) ?? []].flat();
      return new WarehouseWrite(await this.hostFor(context), {
        after,
        keepsHistory: after !== fresh,
        releaseLock,
        change: (files) => (snapshot) => {
          if (replace) requireAllSeen(snapshot, replacedIn(snapshot), replacedIn(seen));
          if (after.view) requireSameDependencies(snapshot, seen, after.view);
          return addRelation(snapshot, { ...after, files: FileList.of(files) }, replace);
        },
      });
    };
    return replace ? this.beginWithLock(context, table, true, begin) : begin();
  }

  async insert(context: StatementContext, table: TableName): Promise<WarehouseWrite> {
    const before = await this.lookUp(context, table);
    const mustYield = (): boolean => context.transactionId === undefined && this.locks.stopsInserts(before);
    if (
      before.keys.length > 0 ||
      hasUniqueIndex(before) ||
      constrainedParts(await this.sessions.snapshot(context), before).length > 0 ||
      mustYield() ||
      this.sessions.statement(context).conflicted ||
      (context.transactionId === undefined && (await this.locks.peerStopsInserts(before)))
    ) {
      return this.modify(context, table);
    }
    return new WarehouseWrite(await this.hostFor(context), {
      before,
      after: before,
      change: (added) => {
        if (mustYield()) throw conflict(before, "is being altered");
        return swapFiles(before, added, []);
      },
    });
  }

  modify(context: StatementContext, table: TablePart): Promise<WarehouseModification> {
    return this.beginOnLockedTable(context, table, false, async (base) => {
      const { before } = base;
      const constrained = constrainedParts(await this.sessions.snapshot(context), before);
      const change: WritePlan["change"] = (added, removed) => swapFiles(before, added, removed);
      return new WarehouseModification(await this.hostFor(context), {
        ...base,
        after: before,
        constrained,
        change,
      });
    });
  }

  refresh(context: StatementContext, view: TableName): Promise<WarehouseRefresh> {
    return this.beginOnLockedTable(
      context,
      view,
      false,
      async (base) => new WarehouseRefresh(await this.hostFor(context), base),
    );
  }

  alter(context: StatementContext, table: TableName, alteration: Alteration): Promise<WarehouseWrite> {
    return this.beginOnLockedTable(context, table, true, async (base) => {
      const host = await this.hostFor(context);
      const seen = await this.sessions.snapshot(context);
      const { rewritten, ...plan } =
        planPartitionAlteration(seen, writableName(context, table), alteration) ??
        planAlteration(seen, base.before, alteration, host.fingerprint);
      // What depends on the table may forbid the change, which is better known before rows are rewritten.
      plan.change([], [])(seen);
      const { before, after } = plan;
      const write = new WarehouseWrite(host, { ...base, ...plan });
      if (rewritten === "all") write.replace("all");
      else if (rewritten.length > 0) write.replace(rewritten.map(({ name }) => before.files.positionOf(name)));
      else await checkKeptFiles(this.access, before, after, context.signal);
      return write;
    });
  }

  async maintain(context: StatementContext, name: TableName): Promise<WarehouseWrite | undefined> {
    const table = requireRoot(await this.sessions.snapshot(context), writableName(context, name));
    const outgrown =
      table.automatic && table.placement.kind === "replicated" && automaticPlacement(table).kind !== "replicated";
    if (!outgrown || this.locks.isLocked(table) || this.sessions.hasOpenTransactions) return undefined;
    return this.alter(context, publicName(table), {
      kind: "distribute",
      distribution: { kind: "auto" },
      reorganize: false,
    });
  }

  async addLayout(
    context: StatementContext,
    table: TableName,
    layout: LayoutDefinition,
    copyRows: CopyRows,
  ): Promise<void> {
    await buildLayout(await this.hostFor(context), this.locks, writableName(context, table), layout, copyRows);
  }

  /** Writes the chosen files of the table and of its layouts again as they are. It waits for the table's other writers. */
  async *rewriteFiles(
    context: StatementContext,
    table: TableName,
    choose: (table: StoredTable) => readonly DataFile[],
  ): AsyncIterable<WarehouseWrite> {
    const host = await this.hostFor(context);
    const root = requireRoot(await this.sessions.snapshot(context), writableName(context, table));
    const releaseLock = await this.locks.forStatement(context, root, false);
    try {
      for await (const { plan } of rewritePlans(host, writableName(context, table))) {
        const positions = choose(plan.after).map(({ name }) => plan.after.files.positionOf(name));
        if (positions.length === 0) continue;
        const write = new WarehouseWrite(host, plan);
        write.replace(positions);
        yield write;
      }
    } finally {
      releaseLock();
    }
  }

  async *compact(context: StatementContext, table: TableName, effort: CompactionEffort): AsyncIterable<TableRewrite> {
    yield* beginCompactions(await this.hostFor(context), this.locks, writableName(context, table), effort);
  }

  private async hostFor(context: StatementContext): Promise<WriteHost> {
    const { access, sessions } = this;
    return { access, sessions, context, fingerprint: await hashFingerprint(access.kernel) };
  }

  /** Locks the table's name, and begins a write on the latest snapshot. */
  private async beginWithLock<W>(
    context: StatementContext,
    table: TableName,
    altersLayout: boolean,
    begin: (releaseLock: () => void) => Promise<W>,
  ): Promise<W> {
    const releaseLock = await this.locks.forStatement(context, writableName(context, table), altersLayout);
    try {
      this.sessions.refresh(context);
      return await begin(releaseLock);
    } catch (error) {
      releaseLock();
      throw error;
    }
  }

  private beginOnLockedTable<W>(
    context: StatementContext,
    table: TablePart,
    altersLayout: boolean,
    begin: (base: WriteBase) => W | Promise<W>,
  ): Promise<W> {
    return this.beginWithLock(context, table, altersLayout, async (releaseLock) =>
      begin({
        before: await this.lookUp(context, table),
        releaseLock,
      }),
    );
  }
}
