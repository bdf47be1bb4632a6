/** The reading half of a connector to a server that speaks SQL. */
import type { Constraint } from "../../plan/constraint.ts";
import { type Expression, newColumn } from "../../plan/expression.ts";
import { constant, operator } from "../../plan/expression-builders.ts";
import type { PlanNode } from "../../plan/nodes.ts";
import { mapExpressions } from "../../plan/traversal.ts";
import type {
  ColumnMetadata,
  Connector,
  SourceRelation,
  StatementContext,
  TableStatistics,
} from "../../spi/connector.ts";
import type { Snapshot, SnapshotRequest } from "../../spi/snapshots.ts";
import { present } from "../../types/errors.ts";
import { BOOLEAN, type SqlType } from "../../types/sql-type.ts";
import type { Value } from "../../types/values.ts";
import type { ConnectorHost } from "../factory.ts";
import type { StagedTable } from "../staging.ts";
import { constantFolderFor } from "./constants.ts";
import { matchNames, type NameResolver } from "./names.ts";
import { pushOperator, whereSql } from "./operators.ts";
import {
  fieldOf,
  type RemoteDialect,
  type RemoteField,
  type RemoteName,
  type RemoteSelect,
  selectSql,
  unlessDeclined,
} from "./select.ts";

export interface RemoteColumn extends Pick<ColumnMetadata, "type" | "comment" | "notNull" | "unreadable"> {
  /** As the server spells it. */
  readonly name: string;
  readonly field: RemoteField;
  /** The server fills it in if an INSERT leaves it out. */
  readonly hasDefault?: boolean;
}

/** One connection's share of a scan. */
export type ScanPart = {
  readonly where: readonly string[];
  /** The server's name for the state of the data that all the parts read. */
  readonly snapshot?: string;
  /** Set if all scans share one transaction on one worker. */
  readonly shared?: { readonly scans: number; readonly tables: readonly string[] };
};

export interface ReadRequest extends Omit<SnapshotRequest, "scans"> {
  /** One for each scan, without the conditions that are found while the plan runs. */
  readonly queries: readonly string[];
  readonly tables: readonly string[];
}

export interface SqlSnapshot extends Snapshot {
  /** Each part has conditions to add to those of the SELECT. Together they give each of its rows once. */
  parts(select: RemoteSelect): Promise<readonly ScanPart[]>;
}

/** Reads each scan whole. Several scans run one after another in one transaction. */
export function oneConnection({ queries, tables }: ReadRequest): SqlSnapshot {
  const isShared = queries.length > 1;
  return {
    needsOneWorker: isShared,
    parts: async () => [{ where: [], ...(isShared && { shared: { scans: queries.length, tables } }) }],
  };
}

export interface SqlServer {
  readonly takesWholeQueries?: boolean;
  dialect(context: StatementContext): Promise<RemoteDialect>;
  /** The table's name in SQL. */
  quoteTable(table: RemoteName): string;
  /** Undefined if there is no such table. */
  columns(context: StatementContext, table: RemoteName): Promise<readonly RemoteColumn[] | undefined>;
  /** The columns' names are in lower case. */
  statistics(context: StatementContext, table: RemoteName): Promise<TableStatistics | undefined>;
  /** A final check of an operator that the dialect has written as this query. */
  accepts?(context: StatementContext, operator: PlanNode, query: string): Promise<boolean>;
  snapshot(context: StatementContext, request: ReadRequest): Promise<SqlSnapshot>;
  /** What to select so that the value arrives in the text that `read` expects. */
  transferSql(sql: string, type: SqlType): string;
  read(context: StatementContext, query: string, table: StagedTable, part: ScanPart): Promise<SourceRelation>;
}

/** The columns by the names that queries use. */
export function byLowerCase(columns: readonly RemoteColumn[]): Map<string, RemoteColumn> {
  const remoteNames = columns.map(({ name }) => name);
  const named = columns.flatMap((column): [string, RemoteColumn][] => {
    const name = column.name.toLowerCase();
    const found = matchNames(name, remoteNames);
    if (!found.includes(column.name)) return [[column.name, { ...column, unreadable: `'${name}' has the same name` }]];
    const unreadable = `it could be any of ${found.join(", ")}, whose names differ only in letter case`;
    return [[name, found.length > 1 ? { ...column, unreadable } : column]];
  });
  return new Map(named);
}

/** The constraint as conditions, as far as the server can test it. Those of dynamic filters are among them. */
function conditionsOf(constraint: Constraint, select: RemoteSelect, dialect: RemoteDialect): string[] {
  return [...constraint].flatMap(([name, domains]) =>
    domains.flatMap(({ type, values, low, high }) => {
      const test = (comparison: string, operands: readonly Value[]): Expression =>
        operator(comparison, [newColumn(name, type), ...operands.map((value) => constant(value, type))], BOOLEAN);
      const predicates = [
        ...(values ? [values.length > 0 ? test("$in", values) : constant(false, BOOLEAN)] : []),
        ...(low === undefined ? [] : [test("$greater_or_equal", [low])]),
        ...(high === undefined ? [] : [test("$less_or_equal", [high])]),
      ];
      return predicates.flatMap(
        (predicate) => unlessDeclined(() => whereSql(dialect, [predicate], () => fieldOf(select, name))) ?? [],
      );
    }),
  );
}

export function sqlConnector(
  catalog: string,
  server: SqlServer,
  names: NameResolver,
  { kernel }: ConnectorHost,
): Connector {
  const toLowerCaseNames = (remoteNames: readonly string[]): string[] => [
    ...new Set(remoteNames.map((name) => name.toLowerCase())),
  ];
  const transferValues = (select: RemoteSelect, fields: StagedTable["fields"]): string[] =>
    fields.map(({ name, type }) => {
      const { sql, stored = sql } = fieldOf(select, name);
      return server.transferSql(stored, type);
    });
  return {
    metadata: {
      listSchemas: async (context) => toLowerCaseNames(await names.list(context)),
      async listTables(context, name) {
        const schema = await names.schema(context, name);
        if (schema === undefined) return undefined;
        return toLowerCaseNames(await names.list(context, schema)).map((table) => ({ name: table, kind: "table" }));
      },
      async getTable(context, schema, name) {
        const table = await names.table(context, { schema, name });
        const found = table && (await server.columns(context, table));
        if (!table || !found) return undefined;
        const named = [...byLowerCase(found)];
        const fields = Object.fromEntries(named.map(([column, { field }]) => [column, field]));
        const columns = named.map(([column, { type, comment, notNull, unreadable }]) => ({
          name: column,
          type,
          comment,
          notNull,
          unreadable,
        }));
        const handle: RemoteSelect = {
          from: `${server.quoteTable(table)} t`,
          fields,
          where: [],
          table,
          tables: [server.quoteTable(table)],
        };
        return { kind: "table", columns, handle };
      },
    },
    statistics: {
      async tableStatistics(context, handle) {
        const { table } = handle as RemoteSelect;
        return table && server.statistics(context, table);
      },
    },
    pushdown: {
      takesWholeQueries: server.takesWholeQueries,
      async push(context, node) {
        const withValues = await constantFolderFor(node, kernel, context);
        const given = mapExpressions(node, withValues);
        const pushed = pushOperator(given, await server.dialect(context));
        if (!pushed || (await server.accepts?.(context, given, pushed.description)) === false) return undefined;
        if (node.kind !== "filter" || given.kind !== "filter") return pushed;
        const isLeft = (position: number): boolean =>
          pushed.remaining?.some((left) => left === given.predicates[position]) ?? false;
        return { ...pushed, remaining: node.predicates.filter((_, position) => isLeft(position)) };
      },
    },
    snapshots: {
      begin(context, { scans, ...attempt }) {
        const queries = scans.map(({ handle, fields }) =>
          selectSql(handle as RemoteSelect, transferValues(handle as RemoteSelect, fields)),
        );
        const tables = [...new Set(scans.flatMap(({ handle }) => (handle as RemoteSelect).tables))];
        return server.snapshot(context, { ...attempt, queries, tables });
      },
    },
    splits: {
      async splits(context, handle, constraint, snapshot) {
        const select = handle as RemoteSelect;
        const conditions = constraint.size > 0 ? conditionsOf(constraint, select, await server.dialect(context)) : [];
        const parts = await (present(snapshot) as SqlSnapshot).parts({
          ...select,
          where: [...select.where, ...conditions],
        });
        return parts.map((part) => ({ data: { ...part, where: [...conditions, ...part.where] }, weight: 1 }));
      },
    },
    source: {
      open(context, { handle, splits, fields }) {
        const select = handle as RemoteSelect;
        const { from, where, table } = select;
        const origin = table ? `${catalog}.${table.schema}.${table.name}` : `a query to catalog '${catalog}'`;
        const values = transferValues(select, fields);
        const read = (part: ScanPart): Promise<SourceRelation> =>
          server.read(context, selectSql({ from, where: [...where, ...part.where] }, values), { origin, fields }, part);
        return Promise.all((splits as readonly ScanPart[]).map(read));
      },
    },
  };
}
