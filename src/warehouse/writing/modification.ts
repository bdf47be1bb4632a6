import type { Expression } from "../../plan/expression.ts";
import type { Scan } from "../../plan/nodes.ts";
import type { ReplacedRows } from "../../spi/writes.ts";
import {
  type ColumnDefinition,
  FILE_COLUMN,
  type RemovedRows,
  ROW_COLUMN,
  type Scratch,
  type TableModification,
  type UniqueEntries,
} from "../../spi/writes.ts";
import { type Change, currentVersionOf, withRelations } from "../catalog/changes.ts";
import { requireColumn } from "../catalog/names.ts";
import { FileList } from "../file-list/file-list.ts";
import { liveRowsSql } from "../files/live-rows.ts";
import { storedName } from "../files/slots.ts";
import type { DataFile, StoredTable } from "../model.ts";
import { liveRowCount } from "../model.ts";
import { wholeFiles } from "../partitions/whole-files.ts";
import { requireSameLayout } from "./conflicts.ts";
import { type Deletion, fileChangesOf, findTouchedFiles, makeDeletions } from "./deletions.ts";
import { keyGuard } from "./key-conflicts.ts";
import { filesIn, placementOf } from "./new-files.ts";
import { rowDeleter } from "./row-conflicts.ts";
import { WarehouseWrite } from "./write.ts";

/** A write that may delete single rows, and whose new rows may have keys. */
export class WarehouseModification extends WarehouseWrite implements TableModification {
  private deletions: readonly Deletion[] = [];
  private readonly unique: UniqueEntries[] = [];

  get rowCount(): number {
    return liveRowCount([...(this.plan.before ?? this.plan.after).files]);
  }

  removeAll(): void {
    this.replace("all");
  }

  async scratch(definitions: readonly ColumnDefinition[], maxRows = Infinity): Promise<Scratch> {
    const { after } = this.plan;
    const columns = definitions.map((column, index) => ({ ...column, id: index + 1 }));
    const key = this.distributionKey.map((name) => requireColumn(columns, name).id);
    const placement: StoredTable["placement"] = key.length > 0 ? { kind: "hash", columns: key } : after.placement;
    const table: StoredTable = {
      ...after,
      columns,
      placement,
      keys: [],
      sortKey: [],
      partitioning: undefined,
      files: FileList.EMPTY,
    };
    return {
      // Each task's rows lie in its own partition, or will be moved anyway, so cutting them finer gains nothing.
      destination: {
        placement: placementOf(table, maxRows),
        handle: await this.files.handleFor(table, true),
      },
      read: (results) => {
        this.files.noteResults(results);
        return this.files.metadataOf({ ...table, files: FileList.of(filesIn(results)) });
      },
      remove: (results, mayRepeat) => this.removeListed(table, filesIn(results), mayRepeat),
    };
  }

  takeAll(): ReplacedRows {
    return this.replace("all");
  }

  removeWhere(scan: Scan, predicates: readonly Expression[]): number | undefined {
    const { after } = this.plan;
    const files = wholeFiles(after, scan, predicates);
    return files && this.replace(files.map(({ name }) => after.files.positionOf(name))).rows;
  }

  keepUnique(entries: UniqueEntries): void {
    this.unique.push(entries);
  }

  protected override keptFiles(): FileList {
    return super.keptFiles().with(fileChangesOf(this.deletions));
  }

  protected override changeFor(added: readonly DataFile[]): Change {
    const table = this.plan.after;
    const { environment } = this.host.context;
    const deleteRows = rowDeleter(this.host.access, table, this.deletions);
    const guards = this.unique.map((entries) => keyGuard(this.host.access, { table, added, entries, environment }));
    const swap = super.changeFor(added);
    return (snapshot) => {
      const now = currentVersionOf(snapshot, table);
      requireSameLayout(now, table);
      const files = deleteRows(now.files);
      for (const guard of guards) guard(files);
      return swap(withRelations(snapshot, [{ ...now, files }]));
    };
  }

  private async removeListed(
    list: StoredTable,
    files: readonly DataFile[],
    mayRepeat: boolean,
  ): Promise<RemovedRows | "repeated" | undefined> {
    const { signal } = this.host.context;
    const table = this.plan.after;
    const stored = (name: string): string => storedName(requireColumn(list.columns, name).id);
    const columns = [`${stored(FILE_COLUMN)} AS file`, `${stored(ROW_COLUMN)} AS position`];
    const listed = await liveRowsSql(this.host.access.store, list, files, columns, signal);
    const doomed = { table, query: `FROM (${listed}) WHERE file IS NOT NULL`, mayRepeat, writeId: this.files.claim.id };
    const touched = await findTouchedFiles(this.host.access, doomed, signal);
    if (touched.length === 0) return undefined;
    if (touched.some(({ isRepeated }) => isRepeated)) return "repeated";
    this.deletions = await makeDeletions(this.host.access, doomed, touched, signal);
    this.files.noteDeletions(this.deletions);
    return {
      table: this.files.metadataOf(
        table,
        touched.map(({ number }) => number),
      ),
      first: touched.reduce((first, { least }) => Math.min(first, ...least), Infinity),
      last: touched.reduce((last, { greatest }) => Math.max(last, greatest), 0),
    };
  }
}
