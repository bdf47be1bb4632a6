import { setTimeout as sleep } from "node:timers/promises";
import type { Dependents } from "../../spi/alterations.ts";
import type { StatementContext, TableVersion } from "../../spi/connector.ts";
import type { Erasure, TableHistory } from "../../spi/history.ts";
import type { TableName, TableRewrite } from "../../spi/writes.ts";
import type { Json } from "../../types/json.ts";
import { requireTable, writableName } from "../catalog/names.ts";
import { expireSnapshots } from "../catalog/notes.ts";
import type { Sessions } from "../catalog/sessions.ts";
import { END_OF_TIME } from "../catalog/stored-history.ts";
import type { DataFile, StoredTable } from "../model.ts";
import { asTableHandle } from "../reading/handles.ts";
import type { WarehouseWriter } from "../writing/writer.ts";
import { evictionTable } from "./eviction.ts";
import { findDroppedTable, findPastTable } from "./past-tables.ts";
import { restoreTable, undropTable } from "./restores.ts";

/** How long an erasure waits for readers of older snapshots. Other coordinators report theirs about once a second. */
const READERS_WAIT_MS = 3000;
const READERS_POLL_MS = 100;

/** Deleted rows and dropped columns stay in a file until it is written again. */
function holdsHiddenValues({ columns }: StoredTable, file: DataFile): boolean {
  const isDropped = (id: string): boolean => !columns.some((column) => column.id === Number(id));
  return file.deletes !== undefined || Object.keys(file.columns).some(isDropped);
}

export class WarehouseHistory implements TableHistory {
  private readonly sessions: Sessions;
  private readonly writer: WarehouseWriter;

  constructor(sessions: Sessions, writer: WarehouseWriter) {
    this.sessions = sessions;
    this.writer = writer;
  }

  async restore(
    context: StatementContext,
    name: TableName,
    version: TableVersion,
    dependents: Dependents,
  ): Promise<void> {
    const table = requireTable(await this.sessions.snapshot(context), writableName(context, name));
    const past = await findPastTable(this.sessions.commitLog, table, version);
    await this.sessions.apply(context, restoreTable(table, past, dependents));
  }

  async undrop(context: StatementContext, name: TableName): Promise<void> {
    await this.sessions.snapshot(context);
    const { sequences, ...past } = await findDroppedTable(this.sessions.commitLog, writableName(context, name));
    await this.sessions.apply(context, undropTable(past, sequences));
  }

  rewriteForErasure(context: StatementContext, name: TableName): AsyncIterable<TableRewrite> {
    return this.writer.rewriteFiles(context, name, (table) => {
      const chosen: DataFile[] = [];
      for (const file of table.files) if (holdsHiddenValues(table, file)) chosen.push(file);
      return chosen;
    });
  }

  async erase(
    context: StatementContext,
    handle: Json,
    retentionMs = this.sessions.commitLog.retentionMs,
  ): Promise<Erasure> {
    const { commitLog } = this.sessions;
    const { tableId } = asTableHandle(handle);
    const upTo = retentionMs > 0 ? Date.now() - retentionMs : END_OF_TIME;
    const { relations } = await commitLog.commit([expireSnapshots([tableId], upTo)]);
    this.sessions.unpin(context);
    await commitLog.withStore(async (store) => store.scrub?.());
    const deadline = performance.now() + READERS_WAIT_MS;
    while (commitLog.garbage.holdsBack(tableId) && performance.now() < deadline) await sleep(READERS_POLL_MS);
    await commitLog.waitForMaintenance();
    if (!relations.has(tableId)) await commitLog.quarantine.removeTable(tableId);
    return { eviction: evictionTable(tableId), isComplete: !commitLog.garbage.holdsBack(tableId) };
  }
}
