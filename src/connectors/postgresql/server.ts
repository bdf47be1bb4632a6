import { quoteText as kernelText } from "../../kernel/relations.ts";
import type { ColumnStatistics, SourceRelation, StatementContext, TableStatistics } from "../../spi/connector.ts";
import type { ColumnDefinition } from "../../spi/writes.ts";
import { present } from "../../types/errors.ts";
import type { SqlType } from "../../types/sql-type.ts";
import type { Address } from "../remote/address.ts";
import { Connections, QUESTION_CONNECTIONS, TRANSFER_CONNECTIONS } from "../remote/connections.ts";
import type { LoadRequest, WritableServer } from "../remote/database-loader.ts";
import { type DatabaseOptions, rangesAt } from "../remote/database-options.ts";
import { HeldTransactions } from "../remote/held-transactions.ts";
import type { NameSource } from "../remote/names.ts";
import {
  quoteIdentifier,
  type RemoteDialect,
  type RemoteName,
  type RemoteSelect,
  selectSql,
} from "../remote/select.ts";
import {
  oneConnection,
  type ReadRequest,
  type RemoteColumn,
  type ScanPart,
  type SqlServer,
  type SqlSnapshot,
} from "../remote/sql-connector.ts";
import type { StagedTable, Staging } from "../staging.ts";
import { ATTRIBUTES, COLUMN_STATISTICS, HEAP_SIZES, SCHEMAS, TABLES, UNIQUE_KEYS } from "./catalog-queries.ts";
import { PostgresConnection } from "./connection.ts";
import { stageCopy } from "./copy-output.ts";
import { postgresDialect } from "./dialect.ts";
import { beginForQueries, beginForTables, checkSnapshot, readOnSnapshot } from "./snapshots.ts";
import { type Attribute, columnOf, declaredType, inputText } from "./types.ts";

interface ExplainRow {
  readonly "QUERY PLAN": readonly [{ readonly Plan: { readonly "Plan Rows": number; readonly "Total Cost": number } }];
}

const planOf = (rows: readonly ExplainRow[]): ExplainRow["QUERY PLAN"][0]["Plan"] =>
  present(rows[0])["QUERY PLAN"][0].Plan;

export class PostgresServer implements SqlServer, WritableServer, NameSource {
  readonly quoteName = quoteIdentifier;
  readonly declaredType = declaredType;
  private readonly metadataPool: Connections<PostgresConnection>;
  private readonly transferPool: Connections<PostgresConnection>;
  private readonly held: HeldTransactions<PostgresConnection>;
  private readonly options: DatabaseOptions;
  private readonly staging: Staging;
  private knownDialect: RemoteDialect | undefined;

  constructor(address: Address, options: DatabaseOptions, staging: Staging) {
    this.metadataPool = new Connections(address, QUESTION_CONNECTIONS, PostgresConnection.open);
    this.transferPool = new Connections(address, TRANSFER_CONNECTIONS, PostgresConnection.open);
    this.held = new HeldTransactions(address, PostgresConnection.open);
    this.options = options;
    this.staging = staging;
  }

  async dialect(context: StatementContext): Promise<RemoteDialect> {
    const encoding = (): Promise<string[]> =>
      this.queryNames(context, "SELECT current_setting('server_encoding') AS name");
    this.knownDialect ??= postgresDialect((await encoding()).includes("UTF8"));
    return this.knownDialect;
  }

  quoteTable({ schema, name }: RemoteName): string {
    return `${quoteIdentifier(schema)}.${quoteIdentifier(name)}`;
  }

  schemas(context: StatementContext): Promise<string[]> {
    return this.queryNames(context, SCHEMAS);
  }

  tables(context: StatementContext, schema: string): Promise<string[]> {
    return this.queryNames(context, TABLES, schema);
  }

  async columns(context: StatementContext, table: RemoteName): Promise<RemoteColumn[]> {
    const attributes = await this.queryMetadata<Attribute>(context, ATTRIBUTES, this.quoteTable(table));
    return attributes.map((attribute) => columnOf(attribute, this.options));
  }

  /** The planner's row count covers views, partitions, and what was written since the last ANALYZE. */
  async statistics(context: StatementContext, table: RemoteName): Promise<TableStatistics> {
    type Row = { name: string; nulls: number; distinct: number; width: number };
    const [explained, figures, keys] = await Promise.all([
      this.queryMetadata<ExplainRow>(context, `EXPLAIN (FORMAT JSON) SELECT FROM ${this.quoteTable(table)}`),
      this.queryMetadata<Row>(context, COLUMN_STATISTICS, table.schema, table.name),
      this.queryMetadata<{ columns: string[] }>(context, UNIQUE_KEYS, this.quoteTable(table)),
    ]);
    const rows = planOf(explained)["Plan Rows"];
    const columns = figures.map(({ name, nulls, distinct, width }): [string, ColumnStatistics] => {
      // A negative count is a share of the rows, and zero is unknown.
      const distinctValues = distinct < 0 ? -distinct * rows : distinct || undefined;
      return [name.toLowerCase(), { distinctValues, nullFraction: nulls, averageSize: width }];
    });
    const uniqueKeys = keys.map((key) => key.columns.map((name) => name.toLowerCase()));
    return { rows, columns: new Map(columns), uniqueKeys };
  }

  /**
   * The coordinator locks the tables and exports a snapshot, which each split's connection imports. But DDL that queues
   * for one of those locks blocks the splits, in a cycle that the server cannot see. Then one connection does it all.
   */
  async snapshot(_: StatementContext, request: ReadRequest): Promise<SqlSnapshot> {
    if (request.hasConflicted) return oneConnection(request);
    const { signal, queries } = request;
    const transaction = {
      lifetime: signal,
      begin: (connection: PostgresConnection) => beginForQueries(connection, queries),
    };
    const [exported] = await this.held.use(transaction, (connection) =>
      connection.query<{ id: string }>("SELECT pg_export_snapshot() AS id"),
    );
    const snapshot = present(exported).id;
    const parts = async (select: RemoteSelect): Promise<ScanPart[]> => {
      const ranges = await this.held.use(transaction, (connection) => this.pageRanges(connection, select));
      return ranges.map((where) => ({ where, snapshot }));
    };
    return { needsOneWorker: false, parts };
  }

  transferSql(sql: string, type: SqlType): string {
    // The server's sum of bigints is a numeric, which does not overflow.
    if (type.kind === "bigint") return `CAST(${sql} AS bigint)`;
    if (type.kind !== "array") return sql;
    // An array of several dimensions has no place in Skein's type, and the server does not declare them.
    const refusal = `CAST(CAST('Skein reads only arrays of one dimension, not ' || array_dims(${sql}) AS integer) AS text)`;
    return `CASE WHEN array_ndims(${sql}) > 1 THEN ${refusal} ELSE CAST(to_json(CAST(${sql} AS text[])) AS text) END`;
  }

  read(context: StatementContext, query: string, table: StagedTable, part: ScanPart): Promise<SourceRelation> {
    const { snapshot, shared } = part;
    const padded = table.fields.length < 2 ? `SELECT *, 1 FROM (${query}) q` : query;
    const copy = (connection: PostgresConnection, signal = context.signal): Promise<SourceRelation> =>
      stageCopy(this.staging, { ...context, signal }, table, connection.copyOut(padded));
    if (shared) {
      // The end of one task must not break off a result on the connection that the others need.
      const signal = present(context.executionSignal);
      const read = async (connection: PostgresConnection): Promise<SourceRelation> => {
        const relation = await copy(connection, signal);
        await checkSnapshot(connection);
        return relation;
      };
      return this.held.use(
        { lifetime: signal, calls: shared.scans, begin: (connection) => beginForTables(connection, shared.tables) },
        read,
      );
    }
    return this.transferPool.use(context.signal, async (connection) => {
      if (snapshot === undefined) await beginForQueries(connection, [padded]);
      const relation = await (snapshot
        ? readOnSnapshot(connection, snapshot, () => copy(connection))
        : copy(connection));
      await connection.query("COMMIT");
      return relation;
    });
  }

  fileStatement(rows: string, columns: readonly ColumnDefinition[], file: string): string {
    const values = columns.map(({ type }, index) => inputText(`f${index}`, type));
    // With every value in quotes, nothing but NULL is bare.
    const format = "FORMAT csv, HEADER false, FORCE_QUOTE *, COMPRESSION none";
    return `COPY (SELECT ${values.map((value, index) => `${value} AS f${index}`).join(", ")} FROM (${rows})) TO ${kernelText(file)} (${format})`;
  }

  load(context: StatementContext, { table, creation, columns, file }: LoadRequest): Promise<void> {
    return this.inWriteTransaction(context, async (connection) => {
      if (creation) await connection.query(`CREATE TABLE ${this.quoteTable(table)} (${creation})`);
      if (file) await connection.copyIn(`${this.quoteTable(table)} (${columns})`, file);
      // Autovacuum would take a minute to gather the statistics that a join of the new table is planned by.
      if (creation && file) await connection.query(`ANALYZE ${this.quoteTable(table)}`);
    });
  }

  execute(context: StatementContext, sql: string): Promise<void> {
    return this.inWriteTransaction(context, (connection) => connection.query(sql));
  }

  async close(): Promise<void> {
    await Promise.all([this.metadataPool.close(), this.transferPool.close(), this.held.close()]);
  }

  /** The table is locked, so nothing can move its rows to other pages. */
  private async pageRanges(connection: PostgresConnection, select: RemoteSelect): Promise<string[][]> {
    if (!select.table) return [[]];
    type Heap = { total: number; largest: number; page: number };
    const [heap] = await connection.query<Heap>(HEAP_SIZES, [this.quoteTable(select.table)]);
    if (!heap || this.options.partsFor(heap.total) === 1) return [[]];
    // The unit of cost is one page read, so a query that an index answers stays in one part.
    const cost = planOf(await connection.query<ExplainRow>(`EXPLAIN (FORMAT JSON) ${selectSql(select, [])}`))[
      "Total Cost"
    ];
    const pages = heap.largest / heap.page;
    const count = Math.min(pages, this.options.partsFor(Math.min(heap.total, cost * heap.page)));
    const bounds = Array.from(
      { length: count - 1 },
      (_, index) => `'(${Math.floor((pages * (index + 1)) / count)},0)'`,
    );
    return rangesAt("t.ctid", bounds);
  }

  private inWriteTransaction(
    { signal }: StatementContext,
    work: (connection: PostgresConnection) => Promise<unknown>,
  ): Promise<void> {
    return this.transferPool.use(signal, async (connection, shield) => {
      await connection.beginWriting();
      await work(connection);
      shield();
      await connection.query("COMMIT");
    });
  }

  private queryMetadata<Row extends object>(
    { signal }: StatementContext,
    sql: string,
    ...values: string[]
  ): Promise<Row[]> {
    return this.metadataPool.use(signal, (connection) => connection.query<Row>(sql, values));
  }

  private async queryNames(context: StatementContext, sql: string, ...values: string[]): Promise<string[]> {
    return (await this.queryMetadata<{ name: string }>(context, sql, ...values)).map(({ name }) => name);
  }
}
