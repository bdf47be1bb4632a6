import type { CatalogChange } from "../../spi/alterations.ts";
import type { StatementContext } from "../../spi/connector.ts";
import type { LockScope } from "../../spi/table-manager.ts";
import type { TableDefinition, TableName, TablePart } from "../../spi/writes.ts";
import { catalogChange } from "../catalog/catalog-changes.ts";
import type { Change } from "../catalog/changes.ts";
import { withRelations } from "../catalog/changes.ts";
import { tableOfIndex } from "../catalog/constraints.ts";
import { definitionOf } from "../catalog/definitions.ts";
import {
  publicName,
  refersTo,
  requireSequence,
  requireTable,
  storedSchema,
  tempSchemaOf,
  writableName,
} from "../catalog/names.ts";
import type { Sequences } from "../catalog/sequences.ts";
import type { Sessions } from "../catalog/sessions.ts";
import type { StoredTable, WarehouseSnapshot } from "../model.ts";
import { relationsIn } from "../model.ts";
import { keepPartLocked } from "../partitions/conflicts.ts";
import { describePart, findPart, requireTableOrPart } from "../partitions/parts.ts";
import { keepLocked } from "./conflicts.ts";
import { WriteLocks } from "./write-locks.ts";

/** The part of the warehouse's manager that writes no rows: definitions, locks and transactions. */
export class CatalogManager {
  readonly sequences: Sequences;
  protected readonly sessions: Sessions;
  protected readonly locks: WriteLocks;

  constructor(sessions: Sessions, sequences: Sequences) {
    this.sequences = sequences;
    this.sessions = sessions;
    this.locks = new WriteLocks(sessions.commitLog);
  }

  async describe(context: StatementContext, table: TableName): Promise<TableDefinition> {
    const snapshot = await this.sessions.snapshot(context);
    const part = findPart(snapshot, writableName(context, table));
    if (part) return describePart(snapshot, part);
    const definition = definitionOf(await this.lookUp(context, table));
    return { ...definition, columns: definition.columns.filter(({ hidden }) => !hidden) };
  }

  async tableOfIndex(context: StatementContext, { schema, name }: TableName): Promise<TableName | undefined> {
    const stored = storedSchema(context, schema);
    const table =
      stored === undefined ? undefined : tableOfIndex(await this.sessions.snapshot(context), { schema: stored, name });
    return table && publicName(table);
  }

  async referencingTables(context: StatementContext, table: TableName): Promise<TableName[]> {
    const target = writableName(context, table);
    return [...(await this.sessions.snapshot(context)).relations.values()]
      .filter(
        (other) => other.kind === "table" && other.foreignKeys?.some((key) => refersTo(other, key.references, target)),
      )
      .map(publicName);
  }

  async atomically<T>(
    context: StatementContext,
    work: (context: StatementContext) => Promise<T>,
    table?: TableName,
  ): Promise<T> {
    if (context.transactionId !== undefined) return work(context);
    const releaseLock = table && (await this.locks.forStatement(context, writableName(context, table), true));
    try {
      return await this.sessions.inOwnTransaction(context, work);
    } finally {
      releaseLock?.();
    }
  }

  async change(context: StatementContext, change: CatalogChange): Promise<void> {
    const seen = await this.sessions.snapshot(context);
    if (change.kind === "alterSequence")
      await this.sequences.giveBack(requireSequence(seen, writableName(context, change.table)).id);
    const apply = catalogChange(context, seen, change);
    // A statement that is refused must not make the warehouse.
    apply(seen);
    await this.sessions.apply(context, apply);
  }

  async lock(context: StatementContext, tables: readonly TableName[], scope?: LockScope): Promise<void> {
    const names = tables.map((table) => writableName(context, table));
    await this.locks.forTransaction(context, names, scope === "table");
    this.sessions.refresh(context);
    if (!scope) return;
    const checkOf = (seen: WarehouseSnapshot, name: TableName): Change => {
      const part = findPart(seen, name);
      return part ? keepPartLocked(part) : keepLocked(requireTable(seen, name), scope);
    };
    await this.sessions.guard(context, (seen) => names.map((name) => checkOf(seen, name)));
  }

  async endTransaction(transactionId: string, outcome: "commit" | "rollback"): Promise<void> {
    try {
      await this.sessions.endTransaction(transactionId, outcome);
    } finally {
      this.locks.endTransaction(transactionId);
    }
  }

  savepoint(transactionId: string): Promise<() => Promise<void>> {
    return this.sessions.savepoint(transactionId);
  }

  async endConnection(connectionId: string): Promise<void> {
    const { commitLog } = this.sessions;
    this.sequences.endConnection(connectionId);
    const schema = tempSchemaOf(connectionId);
    if (!commitLog.hasTempTables(schema)) return;
    await commitLog.commit([(snapshot) => withRelations(snapshot, [], relationsIn(snapshot, schema))]);
    await commitLog.garbage.waitForRemovals();
  }

  protected async lookUp(context: StatementContext, table: TablePart): Promise<StoredTable> {
    const name = { ...writableName(context, table), partition: table.partition };
    return requireTableOrPart(await this.sessions.snapshot(context), name);
  }
}
