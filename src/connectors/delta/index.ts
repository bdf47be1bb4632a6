/** Reads the Delta Lake tables of a files catalog, by Delta's transaction log protocol. See docs/delta-lake.md. */

import type { ScanRequest, StatementContext } from "../../spi/connector.ts";
import { withPathColumn } from "../../spi/path-column.ts";
import { FooterCache } from "../files/footer-cache.ts";
import type { LakeCatalog, LakeReader } from "../files/lake-readers.ts";
import { listLog } from "./log-listing.ts";
import { deltaSplits, deltaStatistics, divideDeltaSplit } from "./planning.ts";
import type { DeltaHandle, DeltaRange, DeltaScan, ScanContext } from "./source.ts";
import { findUnreadableRange, openDeltaRanges } from "./source.ts";
import { DeltaTables } from "./tables.ts";
import { resolveVersion } from "./time-travel.ts";

const scanOf = ({ handle, splits, fields }: ScanRequest): DeltaScan => ({
  handle: handle as DeltaHandle,
  ranges: splits as readonly DeltaRange[],
  fields,
});

export function deltaReader({ root, store, kernel, scratchFolder }: LakeCatalog): LakeReader {
  const tables = new DeltaTables(root.replace(/\/+$/, ""));
  const footers = new FooterCache();
  const contextOf = ({ signal }: StatementContext): ScanContext => ({ store, kernel, scratchFolder, footers, signal });
  return {
    async getTable(statement, folder, version) {
      const context = contextOf(statement);
      const log = await listLog(context, folder);
      const { handle, columns, state } = await tables.at(context, log, await resolveVersion(context, log, version));
      return {
        kind: "table",
        columns: withPathColumn(
          columns.map(({ name, type, comment, unreadable }) => ({ name, type, comment, unreadable })),
        ),
        handle,
        comment: state.metadata.description ?? undefined,
      };
    },
    statistics: {
      async tableStatistics(statement, handle, columns) {
        const context = contextOf(statement);
        const { version, stamp } = handle as DeltaHandle;
        const statistics = await deltaStatistics(context, await tables.of(context, handle as DeltaHandle), columns);
        return statistics && { ...statistics, version: { id: `${version} ${stamp}` } };
      },
    },
    splits: {
      async splits(statement, handle, constraint) {
        const context = contextOf(statement);
        return deltaSplits(context, await tables.of(context, handle as DeltaHandle), constraint, statement.partitions);
      },
      divide: (handle, split, rows) => divideDeltaSplit(handle as DeltaHandle, split, rows),
    },
    source: {
      open: (statement, request) => openDeltaRanges(contextOf(statement), scanOf(request)),
      diagnose: (statement, request) => findUnreadableRange(contextOf(statement), scanOf(request)),
    },
  };
}
