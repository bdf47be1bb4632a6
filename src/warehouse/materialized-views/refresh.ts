import { isDeepStrictEqual } from "node:util";
import type { ViewMetadata } from "../../spi/connector.ts";
import type { TableGrowth, ViewRefresh, ViewSources } from "../../spi/materialized-views.ts";
import { present } from "../../types/errors.ts";
import type { Json } from "../../types/json.ts";
import { type Change, conflict, currentVersionOf, withRelations } from "../catalog/changes.ts";
import { FileList } from "../file-list/file-list.ts";
import type { DataFile, StoredTable, WarehouseSnapshot } from "../model.ts";
import { findRelation } from "../model.ts";
import { asTableHandle } from "../reading/handles.ts";
import type { WriteHost } from "../writing/new-files.ts";
import { WarehouseWrite, type WritePlan } from "../writing/write.ts";
import { findAddedFiles } from "./added-files.ts";
import { dependencyIds, type SourceState, type StoredRefresh, stateOf } from "./freshness.ts";

/** One refresh of a materialized view. Its rows and the record of what they came from are one commit. */
export class WarehouseRefresh extends WarehouseWrite implements ViewRefresh {
  readonly view: ViewMetadata;
  private record: StoredRefresh | undefined;

  constructor(host: WriteHost, base: Omit<WritePlan, "after" | "change"> & { readonly before: StoredTable }) {
    const { before } = base;
    super(host, {
      ...base,
      after: before,
      reassignsSlots: true,
      change: (added) => this.commitRows(added),
    });
    if (!before.view) throw conflict(before, "was replaced");
    this.view = before.view;
  }

  async readFrom({ scans, views, fingerprint }: ViewSources): Promise<TableGrowth[] | undefined> {
    const snapshot = await this.host.sessions.snapshot(this.host.context);
    const tables = scans.map((handle) => this.tableOf(handle, snapshot));
    this.record = {
      time: this.host.context.environment.startTime,
      kind: "full",
      fingerprint,
      tables: tables.map((table) => (table ? stateOf(table, snapshot) : null)),
      views: views.flatMap((name) => findRelation(snapshot, name)?.id ?? []),
      dependencies: dependencyIds(this.view, snapshot),
    };
    const last = this.plan.after.refresh;
    if (fingerprint === undefined || last?.fingerprint !== fingerprint) return undefined;
    return Promise.all(tables.map((table, place) => this.growthOf(table, last.tables[place], snapshot)));
  }

  markIncremental(): void {
    this.record = { ...present(this.record), kind: "incremental" };
  }

  /** Undefined unless the handle is that of a table as it is now. */
  private tableOf(handle: Json | undefined, snapshot: WarehouseSnapshot): StoredTable | undefined {
    const version = handle ? asTableHandle(handle).version : undefined;
    const table = version === undefined ? undefined : this.host.sessions.tableOfHandle(this.host.context, version);
    return table && snapshot.relations.get(table.id) === table ? table : undefined;
  }

  private async growthOf(
    table: StoredTable | undefined,
    then: SourceState | null | undefined,
    snapshot: WarehouseSnapshot,
  ): Promise<TableGrowth> {
    if (!table || !then) return "changed";
    const now = stateOf(table, snapshot);
    if (now.id !== then.id || now.removals !== then.removals || !isDeepStrictEqual(now.columns, then.columns))
      return "changed";
    if (now.rows === then.rows) return "unchanged";
    if (now.isUncommitted || then.isUncommitted) return "changed";
    const added = await findAddedFiles(this.host.sessions.commitLog, table, then);
    return added ? this.files.metadataOf({ ...table, files: FileList.of(added) }) : "changed";
  }

  /** Only a refresh changes the rows, so whatever files hold them by now, after any compaction, are the same rows. */
  private commitRows(added: readonly DataFile[]): Change {
    const seen = this.plan.after;
    return (snapshot) => {
      const table = currentVersionOf(snapshot, seen);
      if (table.layoutVersion !== seen.layoutVersion) throw conflict(seen, "was altered");
      if (JSON.stringify(table.refresh) !== JSON.stringify(seen.refresh)) throw conflict(seen, "was refreshed");
      const files = (this.replaced ? FileList.EMPTY : table.files).with({ added });
      return withRelations(snapshot, [{ ...table, files, refresh: this.record }]);
    };
  }
}
