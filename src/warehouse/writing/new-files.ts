import type { StatementContext, TableMetadata, WriteResult } from "../../spi/connector.ts";
import type { Destination } from "../../spi/writes.ts";
import { SMALL_WRITE_ROWS } from "../../spi/writes.ts";
import type { Json } from "../../types/json.ts";
import type { Claim } from "../catalog/garbage-collector.ts";
import type { Sessions } from "../catalog/sessions.ts";
import type { FileAccess } from "../files/live-rows.ts";
import { fileColumn, slotRuleOf } from "../files/slots.ts";
import type { WriteHandle } from "../files/write-files.ts";
import type { DataFile, StoredTable } from "../model.ts";
import { hashColumns, objectsOf } from "../model.ts";
import { filePartitioning, fitToPartitions } from "../partitions/destination.ts";
import { tableMetadata } from "../reading/handles.ts";
import type { Deletion } from "./deletions.ts";

export interface WriteHost {
  readonly access: FileAccess;
  readonly sessions: Sessions;
  readonly context: StatementContext;
  readonly fingerprint: string;
}

export const filesIn = (results: readonly WriteResult[]): DataFile[] =>
  results.flatMap(({ written }) => written as DataFile[]);

/** Where rows must be to be written, if there are at most so many. */
export function placementOf(table: StoredTable, maxRows = Infinity): Destination["placement"] {
  if (maxRows < SMALL_WRITE_ROWS) return { kind: "single" };
  const outputs = hashColumns(table).map((column) => table.columns.indexOf(column));
  return outputs.length > 0 ? { kind: "hashed", outputs } : { kind: "anywhere" };
}

/** The files that one write makes in a table's folder. Those that no commit names are removed in the end. */
export class NewFiles {
  readonly host: WriteHost;
  readonly claim: Claim;
  /** How many handles for the sink it has given out, and what came back for each, if that is all that was written. */
  private handles = 0;
  private readonly outcomes = new Set<readonly WriteResult[]>();
  private readonly positionFiles: string[] = [];

  constructor(host: WriteHost, tableId: number, isNewTable = false) {
    this.host = host;
    this.claim = { id: host.sessions.commitLog.newWriteId(), tableId, isNewTable };
  }

  /** `table` has the files that stay. */
  async handleFor(table: StoredTable, small: boolean): Promise<Json> {
    const { sessions, context, fingerprint } = this.host;
    await sessions.commitLog.claim(this.claim);
    this.handles++;
    const handle: WriteHandle = {
      tableId: table.id,
      writeId: this.claim.id,
      columns: table.columns.map(fileColumn),
      rule: slotRuleOf(table, fingerprint),
      sortKey: table.sortKey,
      small,
      partitioning: filePartitioning(table, context.partitions),
      existingRows: table.files.rows,
    };
    return handle as unknown as Json;
  }

  async destination(table: StoredTable, maxRows?: number): Promise<Destination> {
    const placement = placementOf(table, maxRows);
    const plain = { placement, handle: await this.handleFor(table, placement.kind === "single") };
    return { ...plain, fit: fitToPartitions(table, plain, this.host.context.partitions) };
  }

  /** For the statement's own plans. With `only`, the files at those positions. */
  metadataOf(table: StoredTable, only?: readonly number[]): TableMetadata {
    const { sessions, context, fingerprint } = this.host;
    return tableMetadata(table, fingerprint, sessions.registerTable(context, table), only);
  }

  noteResults(results: readonly WriteResult[]): void {
    if (results.length > 0 && results.every(({ isOnlyAttempt }) => isOnlyAttempt)) this.outcomes.add(results);
  }

  noteDeletions(deletions: readonly Deletion[]): void {
    for (const { name } of deletions.flatMap(({ deletes }) => deletes.files ?? [])) this.positionFiles.push(name);
  }

  /** Tells the garbage collector all that has been written, if that is known. */
  account(): void {
    if (this.outcomes.size < this.handles) return;
    const written = filesIn([...this.outcomes].flat()).flatMap(objectsOf);
    this.host.sessions.commitLog.garbage.account(this.claim, [...written, ...this.positionFiles]);
  }

  /** For a write that has not committed. */
  discard(): Promise<void> {
    return this.host.sessions.commitLog.garbage.release(this.claim, undefined);
  }
}
