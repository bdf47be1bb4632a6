/** A layout is a multiset of projected rows. For each row that its table has lost, one identical row is deleted. */

import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { RETURN_STATS, readWrittenFile, type WrittenFile } from "../../kernel/internals.ts";
import { kernelLiteral, quoteText, readParquet } from "../../kernel/relations.ts";
import type { Domain } from "../../plan/constraint.ts";
import { present, SkeinError } from "../../types/errors.ts";
import { partitionOfSlot } from "../../types/slots.ts";
import type { SqlType } from "../../types/sql-type.ts";
import { containsType, isFloating, isInteger } from "../../types/sql-type.ts";
import { displayName } from "../catalog/names.ts";
import { exactBounds, mayHold } from "../files/bounds.ts";
import { partitionSql, slotRuleOf, storedName } from "../files/slots.ts";
import { STAGING } from "../files/warehouse-files.ts";
import type { DataFile, StoredColumn, StoredLayout, StoredTable } from "../model.ts";
import { deletedCount, liveRowCount } from "../model.ts";
import { hasOtherHash } from "../reading/handles.ts";
import type { Deletion } from "../writing/deletions.ts";
import { findTouchedFiles, makeDeletions } from "../writing/deletions.ts";
import type { NewFiles, WriteHost } from "../writing/new-files.ts";
import { layoutTable } from "./layout-tables.ts";
import type { RowChanges } from "./row-changes.ts";
import { hasLosses, lostRowCount, lostRowsSql, storedRowsSql } from "./row-changes.ts";

/** Fewer rows are found sooner than the partitions that they leave empty, which takes a look at every file. */
const MIN_PARTITION_ROWS = 1000;

/** Slots are compared in this many ranges. */
const SLOT_RANGES = 720;

/** With the integers. Their stored forms compare as their values do. */
const PLAINLY_ORDERED: readonly SqlType["kind"][] = ["decimal", "date", "timestamp", "varchar"];

const partitionKey = ({ partition }: DataFile): string => JSON.stringify(partition ?? null);

/** A test for the files, of the table or of a layout, whose partitions have lost all the rows that they had. */
function inEmptiedPartition({ after, added, removed }: RowChanges): (file: DataFile) => boolean {
  if (after.files.count === added.length) return () => true;
  if (!after.partitioning || liveRowCount(removed) < MIN_PARTITION_ROWS) return () => false;
  const emptied = new Set(removed.map(partitionKey));
  for (const file of after.files.with({ removed: added })) emptied.delete(partitionKey(file));
  return (file) => emptied.has(partitionKey(file));
}

/** The bounds of the columns that have no NULL. */
function rangesIn(rows: WrittenFile, columns: readonly StoredColumn[]): { column: StoredColumn; domain: Domain }[] {
  return columns.flatMap((column) => {
    const { id, type } = column;
    const isPlain = (isInteger(type) || PLAINLY_ORDERED.includes(type.kind)) && rows.column(storedName(id)).nulls === 0;
    const [low, high] = (isPlain && exactBounds(rows, storedName(id), type)) || [];
    return low === undefined ? [] : [{ column, domain: { type, low, high } }];
  });
}

async function withinSlots(
  { access, fingerprint }: WriteHost,
  layout: StoredTable,
  files: readonly DataFile[],
  rows: string,
  signal: AbortSignal,
): Promise<readonly DataFile[]> {
  if (layout.placement.kind !== "hash" || files.length < 2) return files;
  const sql = `SELECT DISTINCT ${partitionSql(slotRuleOf(layout, fingerprint), SLOT_RANGES)} AS part FROM ${rows}`;
  const wanted = (await access.kernel.run(sql, { signal })).map(({ part }) => Number(part));
  return files.filter((file) => {
    const [low = 0, high = 0] = present(file.slots).map((slot) => partitionOfSlot(slot, SLOT_RANGES));
    return hasOtherHash(file, fingerprint) || wanted.some((range) => low <= range && range <= high);
  });
}

/** Values that are equal in these are identical. Of stored forms, the kernel takes only 0 and -0 to be equal. */
function identitySql({ id, type }: StoredColumn): string[] {
  const name = storedName(id);
  if (isFloating(type)) return [name, `(${name} = 0 AND signbit(${name}))`];
  return containsType(type, isFloating) ? [name, `replace(CAST(${name} AS VARCHAR), '-nan', 'nan')`] : [name];
}

/** A query for the `file` and `position` of as many candidates of each kind as there are lost rows. */
function matchesSql(columns: readonly StoredColumn[], candidates: string, lost: string): string {
  const values = columns.flatMap(identitySql);
  const keys = values.map((value, index) => `${value} AS k${index}`).join(", ");
  const isSame = values.map((_, index) => `kept.k${index} IS NOT DISTINCT FROM lost.k${index}`).join(" AND ");
  const kinds = `SELECT *, row_number() OVER () AS kind FROM (SELECT ${keys}, count(*) AS copies FROM ${lost} GROUP BY ALL)`;
  return `
    SELECT file, position FROM (SELECT ${keys}, file, position FROM (${candidates})) AS kept JOIN (${kinds}) AS lost ON ${isSame}
    QUALIFY row_number() OVER (PARTITION BY kind) <= copies`;
}

/** It writes to `folder`. */
async function deleteMatches(
  files: NewFiles,
  layout: StoredTable,
  changes: RowChanges,
  folder: string,
  signal: AbortSignal,
): Promise<Deletion[]> {
  const { access } = files.host;
  const { columns } = layout;
  async function setAside(query: string, name: string): Promise<WrittenFile> {
    const sql = `COPY (${query}) TO ${quoteText(join(folder, name))} (FORMAT parquet, WRITE_BLOOM_FILTER false, ${RETURN_STATS})`;
    return readWrittenFile(present((await access.kernel.run(sql, { signal }))[0]));
  }

  const lost = await setAside(await lostRowsSql(access.store, changes, columns, signal), "lost.parquet");
  const ranges = rangesIn(lost, columns);
  const tests = ranges.map(({ column, domain }) => mayHold(column, domain));
  const near = layout.files.matching(
    ranges.map(({ column }) => column),
    (summary) => tests.every((test) => test(summary)),
  );
  const candidates = await withinSlots(files.host, layout, near, readParquet([lost.path]), signal);
  if (candidates.length === 0) return [];

  const rows = await storedRowsSql(access.store, layout, candidates, columns, signal, ({ name }) =>
    layout.files.positionOf(name),
  );
  const isNear = ranges.map(
    ({ column: { id, type }, domain: { low = null, high = null } }) =>
      `${storedName(id)} BETWEEN ${kernelLiteral(low, type)} AND ${kernelLiteral(high, type)}`,
  );
  const nearRows = `FROM (${rows}) WHERE ${isNear.join(" AND ") || "TRUE"}`;
  const matches = await setAside(matchesSql(columns, nearRows, readParquet([lost.path])), "matches.parquet");
  const doomed = {
    table: layout,
    query: `FROM ${readParquet([matches.path])}`,
    mayRepeat: false,
    writeId: files.claim.id,
  };
  return makeDeletions(access, doomed, await findTouchedFiles(access, doomed, signal), signal);
}

async function deleteLostRows(
  files: NewFiles,
  layout: StoredTable,
  changes: RowChanges,
  signal: AbortSignal,
): Promise<Deletion[]> {
  const { access, sessions } = files.host;
  await sessions.commitLog.claim(files.claim);
  const attempt = `${files.claim.id}-${randomUUID().slice(-12)}`;
  try {
    const deletions = await deleteMatches(files, layout, changes, await access.store.stage(attempt), signal);
    files.noteDeletions(deletions);
    return deletions;
  } finally {
    await access.store.remove(`${STAGING}/${attempt}`);
  }
}

/** What the table's losses delete from the layout, which has the rows of `changes.before`. */
export async function findLayoutDeletions(
  files: NewFiles,
  layout: StoredLayout,
  changes: RowChanges,
  signal: AbortSignal,
): Promise<Deletion[]> {
  if (!hasLosses(changes)) return [];
  const isEmptied = inEmptiedPartition(changes);
  const rest = { ...changes, removed: changes.removed.filter((file) => !isEmptied(file)) };
  const gone = rest.removed.length < changes.removed.length ? [...layout.files].filter(isEmptied) : [];
  const deletions = [
    ...gone.map((file) => ({ file, deletes: { count: file.rows } })),
    ...(hasLosses(rest) ? await deleteLostRows(files, layoutTable(changes.before, layout), rest, signal) : []),
  ];
  const found = deletions.reduce((sum, { file, deletes }) => sum + deletes.count - deletedCount(file), 0);
  if (found === lostRowCount(changes)) return deletions;
  throw new SkeinError(
    "GENERIC_INTERNAL_ERROR",
    `Layout '${layout.name}' of table ${displayName(changes.before)} does not have the table's rows. Drop it, and add it again`,
  );
}
