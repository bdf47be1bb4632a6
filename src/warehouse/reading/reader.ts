import type { Kernel } from "../../kernel/kernel.ts";
import type { NativeCache } from "../../kernel/native-cache/native-cache.ts";
import { constantRelation } from "../../kernel/relations.ts";
import type { Constraint } from "../../plan/constraint.ts";
import { accessOf } from "../../spi/access.ts";
import type {
  ColumnMetadata,
  Connector,
  DataSource,
  Metadata,
  Split,
  StatementContext,
  TableMetadata,
  TableVersion,
} from "../../spi/connector.ts";
import type { SequenceState } from "../../spi/sequences.ts";
import { type TableName, TEMP_SCHEMA } from "../../spi/writes.ts";
import { present, SkeinError } from "../../types/errors.ts";
import type { Json } from "../../types/json.ts";
import { BIGINT, BOOLEAN, sameType } from "../../types/sql-type.ts";
import type { Value } from "../../types/values.ts";
import { displayName, displaySchema, isTemporary, storedSchema } from "../catalog/names.ts";
import type { Sequences } from "../catalog/sequences.ts";
import type { Sessions } from "../catalog/sessions.ts";
import { hashFingerprint } from "../files/slots.ts";
import type { WarehouseFiles } from "../files/warehouse-files.ts";
import { evict, evictionSplits, isEviction } from "../history/eviction.ts";
import { findMetadataTable, metadataColumnsOf, metadataSplits } from "../history/metadata-tables.ts";
import { findPastTable } from "../history/past-tables.ts";
import { hasLayouts, layoutCalled, splitLayoutName } from "../layouts/layout-tables.ts";
import { materializedState, requirePopulated } from "../materialized-views/freshness.ts";
import type { StoredSequence, StoredTable } from "../model.ts";
import { findRelation, relationsIn } from "../model.ts";
import { asTable, findPart } from "../partitions/parts.ts";
import { pastPart } from "../partitions/past-parts.ts";
import { asTableHandle, filesToRead, partMetadata, secondLayouts, tableMetadata } from "./handles.ts";
import { identityOf, rowsPerPartition, SKEW_REPORTS, type SkewReport } from "./skew.ts";
import { openFiles } from "./source.ts";
import { readableSchema, warehouseSpellings } from "./spellings.ts";
import { divideFile, tableSplits } from "./splits.ts";
import { tableStatistics } from "./statistics.ts";
import { storedWidths } from "./stored-widths.ts";

/** A report's handle is its name, and its one split its rows. */
const reportOf = (handle: Json): SkewReport | undefined => SKEW_REPORTS.find(({ name }) => name === handle);

const SEQUENCE_COLUMNS = [
  { name: "last_value", type: BIGINT },
  { name: "log_cnt", type: BIGINT },
  { name: "is_called", type: BOOLEAN },
];

/** A sequence's handle is its one row. */
const inlineColumnsOf = (handle: Json): readonly ColumnMetadata[] | undefined =>
  Array.isArray(handle) ? SEQUENCE_COLUMNS : (reportOf(handle)?.columns ?? metadataColumnsOf(handle));

function sequenceMetadata({ sequence }: StoredSequence, { last, isCalled }: SequenceState): TableMetadata {
  const handle = [last, "0", isCalled];
  return { kind: "table", columns: SEQUENCE_COLUMNS, handle, layout: { kind: "inline" }, sequence };
}

export function warehouseSource(kernel: Kernel, store: WarehouseFiles, cache: NativeCache): DataSource {
  return {
    async open(context, request) {
      if (isEviction(request.handle)) return evict(store, cache, request.handle);
      const columns = inlineColumnsOf(request.handle);
      if (!columns) return openFiles(kernel, store, cache, context, request);
      const positions = request.fields.map(({ name }) => columns.findIndex((column) => column.name === name));
      const rows = (request.splits[0] as Value[][]).map((row) => positions.map((position) => row[position] ?? null));
      return [
        constantRelation(
          request.fields.map(({ type }) => type),
          rows,
        ),
      ];
    },
  };
}

function warehouseMetadata(kernel: Kernel, sessions: Sessions, sequences: Sequences): Metadata {
  async function metadataOf(context: StatementContext, table: StoredTable): Promise<TableMetadata> {
    const fingerprint = await hashFingerprint(kernel);
    const describe = (each: StoredTable): TableMetadata =>
      tableMetadata(each, fingerprint, sessions.registerTable(context, each));
    return table.layouts?.length ? { ...describe(table), layouts: secondLayouts(table, describe) } : describe(table);
  }
  /** Undefined unless the name is that of a layout, in the given version of its table or else in the present. */
  async function layoutMetadata(
    context: StatementContext,
    { schema, name }: TableName,
    version?: TableVersion,
  ): Promise<TableMetadata | undefined> {
    const named = splitLayoutName(name);
    const now = named && findRelation(await sessions.snapshot(context), { schema, name: named.table });
    if (!named || now?.kind !== "table") return undefined;
    const table = version ? (await findPastTable(sessions.commitLog, now, version)).table : now;
    const layout = layoutCalled(table, named.layout);
    if (layout) return { ...(await metadataOf(context, layout)), usualName: named.table };
    if (!version) return undefined;
    throw new SkeinError("INVALID_ARGUMENTS", `Table ${displayName(now)} had no layout '${named.layout}' then`);
  }

  return {
    listSchemas: async (context) => [...(await sessions.snapshot(context)).schemas].sort(),
    async listTables(context, schema) {
      const reports = SKEW_REPORTS.filter((report) => report.schema === schema);
      if (reports.length > 0) return reports.map(({ name }) => ({ name, kind: "table" }));
      const stored = storedSchema(context, schema);
      if (stored === undefined) return undefined;
      const snapshot = await sessions.snapshot(context);
      if (schema !== TEMP_SCHEMA && !snapshot.schemas.has(schema)) return undefined;
      return relationsIn(snapshot, stored)
        .filter((relation) => relation.kind !== "sequence")
        .map((relation) => ({
          name: relation.name,
          kind: relation.kind,
          objectId: relation.id,
          bytes: relation.kind === "table" ? relation.files.bytes : 0,
          layoutBytes: hasLayouts(relation) ? relation.layouts.reduce((sum, { files }) => sum + files.bytes, 0) : 0,
          rows: relation.kind === "table" ? relation.files.liveRows : undefined,
          version: relation,
        }));
    },
    async listSequences(context, schema) {
      const stored = readableSchema(sessions, context, schema);
      if (stored === undefined) return [];
      return relationsIn(await sessions.snapshot(context), stored)
        .filter((relation) => relation.kind === "sequence")
        .map((each) => ({
          schema,
          name: each.name,
          objectId: each.id,
          ...each.sequence,
          ...sequences.stateOf(context, each),
        }));
    },
    async getTable(context, schema, name) {
      const report = SKEW_REPORTS.find((candidate) => candidate.schema === schema && candidate.name === name);
      if (report) return { kind: "table", columns: report.columns, handle: name, layout: { kind: "inline" } };
      const stored = readableSchema(sessions, context, schema);
      if (stored === undefined) return undefined;
      const snapshot = await sessions.snapshot(context);
      const part = findPart(snapshot, { schema: stored, name });
      if (part) return partMetadata(part, await metadataOf(context, asTable(snapshot, part)));
      const relation = findRelation(snapshot, { schema: stored, name });
      if (!relation) {
        const suffixed = { schema: stored, name };
        return (await layoutMetadata(context, suffixed)) ?? findMetadataTable(sessions, context, suffixed);
      }
      if (relation.kind === "sequence") return sequenceMetadata(relation, sequences.stateOf(context, relation));
      if (relation.kind !== "table") return relation.view;
      return { ...(await metadataOf(context, relation)), materialized: materializedState(relation, snapshot) };
    },
    async getTableAt(context, schema, name, version) {
      const stored = readableSchema(sessions, context, schema);
      if (stored === undefined) return undefined;
      const snapshot = await sessions.snapshot(context);
      const part = findPart(snapshot, { schema: stored, name });
      const now = part?.root ?? findRelation(snapshot, { schema: stored, name });
      if (!now) return layoutMetadata(context, { schema: stored, name }, version);
      if (now.kind !== "table") return undefined;
      const { table } = await findPastTable(sessions.commitLog, now, version);
      return part ? partMetadata(part, await metadataOf(context, pastPart(table, part))) : metadataOf(context, table);
    },
  };
}

/** The coordinator's side of reading. */
export function warehouseReader(
  kernel: Kernel,
  store: WarehouseFiles,
  sessions: Sessions,
  sequences: Sequences,
): Pick<Connector, "metadata" | "spellings" | "statistics" | "splits" | "hasRepeatableSplits"> {
  async function reportSplit(context: StatementContext, report: SkewReport, constraint: Constraint): Promise<Split> {
    const isWanted = (value: Value, index: number): boolean => {
      const { name, type } = present(report.columns[index]);
      const domains = (constraint.get(name) ?? []).filter((domain) => sameType(domain.type, type));
      return domains.every(({ values }) => values?.includes(value) ?? true);
    };
    const rows: Value[][] = [];
    for (const table of (await sessions.snapshot(context)).relations.values()) {
      const isVisible = !isTemporary(table) || table.schema === storedSchema(context, TEMP_SCHEMA);
      if (table.kind !== "table" || !isVisible || !identityOf(table).every(isWanted)) continue;
      // A partition's rows are counted with its parent, which holds them.
      if (table.partitionOf) continue;
      if (!accessOf(context).privileges("warehouse", displaySchema(table), table.name).includes("SELECT")) continue;
      rows.push([
        ...identityOf(table),
        ...report.figures(table, await rowsPerPartition(kernel, store, context, table)),
      ]);
    }
    return { data: rows, weight: 1 };
  }

  return {
    metadata: warehouseMetadata(kernel, sessions, sequences),
    spellings: warehouseSpellings(sessions),
    statistics: {
      async tableStatistics(context, json, columns) {
        if (inlineColumnsOf(json) || isEviction(json)) return undefined;
        const handle = asTableHandle(json);
        const table = sessions.tableOfHandle(context, handle.version);
        return tableStatistics(table, filesToRead(table, handle), columns);
      },
      storedWidths: (context, json) =>
        storedWidths(kernel, store, sessions.tableOfHandle(context, asTableHandle(json).version), context.signal),
    },
    hasRepeatableSplits: true,
    splits: {
      divide: (_, split, rows) => divideFile(split, rows),
      async splits(context, json, constraint) {
        if (Array.isArray(json)) return [{ data: [json], weight: 1 }];
        if (isEviction(json)) return evictionSplits(context);
        const described = await metadataSplits(sessions, store, context, json);
        if (described) return described;
        const report = reportOf(json);
        if (report) return [await reportSplit(context, report, constraint)];
        const handle = asTableHandle(json);
        return tableSplits(
          { kernel, store },
          context,
          requirePopulated(sessions.tableOfHandle(context, handle.version)),
          handle,
          constraint,
        );
      },
    },
  };
}
