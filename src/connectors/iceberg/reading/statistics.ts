/** Counts and bounds from the manifests, and distinct values from a sample. */

import { LRUCache } from "lru-cache";
import type { ColumnStatistics, TableStatistics } from "../../../spi/connector.ts";
import { asSkeinError, present } from "../../../types/errors.ts";
import type { RangeOpener } from "../../files/source.ts";
import { tableStatistics } from "../../files/statistics.ts";
import { CONTENT, type ContentFile, liveFileCount, liveRowCount } from "../metadata/manifests.ts";
import { listFiles, listManifests, type TableContext } from "./context.ts";
import { fieldNamed } from "./handle.ts";
import { asFilesTable } from "./row-groups.ts";
import { openIcebergRanges } from "./source.ts";
import { completeRange } from "./splits.ts";

/** Of a larger table, only a few files are looked at: reading all its manifests would take longer than most queries. */
const MAX_FILES = 2000;
const MAX_MANIFESTS = 64;
const SAMPLED_MANIFESTS = 4;
const FILES_OF_SAMPLED_MANIFEST = 2;
/** A column with this share of distinct values in some files is taken to have it in all of them. */
const UNIQUE_SHARE = 0.1;
/** A delete may match no row, or a row that another has deleted. */
const MAX_DELETED_SHARE = 0.9;
const MAX_CACHED_COLUMNS = 20_000;

interface Summary {
  /** Of all the data files. */
  readonly rows: number;
  readonly deletes: number;
  readonly isSampled: boolean;
  files(): Promise<readonly ContentFile[]>;
}

const sumOf = <Item>(items: readonly Item[], count: (item: Item) => number | undefined): number =>
  items.reduce((sum, item) => sum + (count(item) ?? 0), 0);

async function summarize(context: TableContext): Promise<Summary> {
  const all = (await listManifests(context)).filter((manifest) => liveFileCount(manifest) !== 0);
  const listed = all.filter(({ content }) => content === CONTENT.data);
  if (listed.some((manifest) => liveRowCount(manifest) === undefined)) {
    const files = await listFiles(context, listed);
    return { rows: sumOf(files, ({ rows }) => rows), deletes: 0, isSampled: false, files: async () => files };
  }
  const rows = sumOf(listed, liveRowCount);
  const isSampled = listed.length > MAX_MANIFESTS || sumOf(listed, liveFileCount) > MAX_FILES;
  const stride = isSampled ? Math.ceil(listed.length / SAMPLED_MANIFESTS) : 1;
  const chosen = listed.filter((_, index) => index % stride === 0);
  const limit = isSampled ? FILES_OF_SAMPLED_MANIFEST : undefined;
  return {
    rows,
    deletes: sumOf(all, liveRowCount) - rows,
    isSampled,
    files: () => listFiles(context, chosen, { limit }),
  };
}

/** What some of the files say of all of them. Their bounds say nothing. */
function extrapolate(
  { min: _, max: __, ...statistics }: ColumnStatistics,
  sampledRows: number,
  rows: number,
): ColumnStatistics {
  const share = (statistics.distinctValues ?? 0) / sampledRows;
  return share > UNIQUE_SHARE
    ? { ...statistics, distinctValues: Math.round(share * rows), mostCommon: undefined }
    : statistics;
}

async function describeColumns(
  context: TableContext,
  summary: Summary,
  names: readonly string[],
): Promise<Map<string, ColumnStatistics>> {
  const { handle, storage } = context;
  const files = await summary.files();
  const [first] = files;
  if (!first) return new Map();
  const open: RangeOpener = (_, { ranges, fields }) =>
    openIcebergRanges(
      context,
      ranges.map((range) => completeRange(handle, range, present(files[Number(range.path)]))),
      fields,
    );
  const table = { ...(await asFilesTable(context, files, names)), open };
  const { rows, columns } = await tableStatistics(
    { ...context, store: storage.locate(first.location).store },
    table,
    names,
  );
  const counted = new Map<number | undefined, number>(handle.distinctValues);
  return new Map(
    [...columns].map(([name, found]) => {
      const statistics = summary.isSampled ? extrapolate(found, rows, summary.rows) : found;
      return [
        name,
        { ...statistics, distinctValues: counted.get(fieldNamed(handle, name)?.id) ?? statistics.distinctValues },
      ];
    }),
  );
}

export class StatisticsCache {
  private readonly columns = new LRUCache<string, ColumnStatistics>({ max: MAX_CACHED_COLUMNS });

  async tableStatistics(context: TableContext, names: readonly string[]): Promise<TableStatistics> {
    const { handle, signal } = context;
    const keyOf = (name: string): string => JSON.stringify([handle.place, handle.snapshot, fieldNamed(handle, name)]);
    const summary = await summarize(context);
    const missing = names.filter((name) => fieldNamed(handle, name) && !this.columns.has(keyOf(name)));
    if (missing.length > 0) {
      // A file that cannot be read is the query's to report, if it needs that file.
      const found = await describeColumns(context, summary, missing).catch((error) => {
        signal.throwIfAborted();
        if (asSkeinError(error).errorType === "INTERNAL_ERROR") throw error;
      });
      for (const [name, statistics] of found ?? []) this.columns.set(keyOf(name), statistics);
    }
    return {
      rows: summary.rows - Math.min(summary.deletes, Math.floor(summary.rows * MAX_DELETED_SHARE)),
      version: { id: JSON.stringify([handle.place, handle.snapshot]) },
      columns: new Map(names.map((name) => [name, this.columns.get(keyOf(name)) ?? {}])),
    };
  }
}
