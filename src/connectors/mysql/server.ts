import { randomBytes } from "node:crypto";
import { createReadStream } from "node:fs";
import { reportFailure } from "../../config/background-failures.ts";
import { quoteText as kernelText } from "../../kernel/relations.ts";
import type { SourceRelation, StatementContext, TableStatistics } from "../../spi/connector.ts";
import type { ColumnDefinition } from "../../spi/writes.ts";
import { present, SkeinError } from "../../types/errors.ts";
import type { Address } from "../remote/address.ts";
import { Connections, QUESTION_CONNECTIONS, TRANSFER_CONNECTIONS } from "../remote/connections.ts";
import type { LoadRequest, WritableServer } from "../remote/database-loader.ts";
import { type DatabaseOptions, rangesAt } from "../remote/database-options.ts";
import { HeldTransactions } from "../remote/held-transactions.ts";
import type { NameSource } from "../remote/names.ts";
import { type RemoteDialect, type RemoteName, type RemoteSelect, selectSql } from "../remote/select.ts";
import {
  oneConnection,
  type ReadRequest,
  type RemoteColumn,
  type ScanPart,
  type SqlServer,
  type SqlSnapshot,
} from "../remote/sql-connector.ts";
import type { StagedTable, Staging, TextRow } from "../staging.ts";
import { COLUMNS, INDEX_HEADS, PRIMARY_HEAD, SCHEMAS, STORAGE, TABLES, UNIQUE_KEY_PARTS } from "./catalog-queries.ts";
import { MysqlConnection, quoteName } from "./connection.ts";
import { MYSQL_DIALECT } from "./dialect.ts";
import { type ColumnRow, columnOf, declaredType, literalText } from "./types.ts";

/** About the size of an INSERT: well below the smallest default of `max_allowed_packet`, 4 MB. */
const INSERT_BYTES = 2 ** 20;
/** The warning that a value was too long for a packet, and became NULL. */
const PACKET_OVERFLOWED = 1301;
/** For a table whose size the server has not yet noted. */
const TYPICAL_ROW_BYTES = 100;

type Storage = { readonly engine: string; readonly transactions: string; readonly rowBytes: string | null };

async function insertFile(connection: MysqlConnection, target: string, file: string): Promise<void> {
  let rest = "";
  for await (const chunk of createReadStream(file, { encoding: "latin1", highWaterMark: INSERT_BYTES })) {
    const end = chunk.lastIndexOf("\n");
    if (end >= 0)
      await connection.query(`INSERT INTO ${target} VALUES ${(rest + chunk.slice(0, end)).replaceAll("\n", ",")}`);
    rest = end >= 0 ? chunk.slice(end + 1) : rest + chunk;
  }
}

/** The first row that is read fixes the snapshot. Opening the tables before that keeps DDL off them until the end. */
async function beginForTables(connection: MysqlConnection, tables: readonly string[]): Promise<void> {
  await connection.query("START TRANSACTION READ ONLY");
  for (const table of tables) await connection.query(`SELECT 1 FROM ${table} LIMIT 0`);
}

export class MysqlServer implements SqlServer, WritableServer, NameSource {
  readonly quoteName = quoteName;
  readonly declaredType = declaredType;
  private readonly metadataPool: Connections<MysqlConnection>;
  private readonly transferPool: Connections<MysqlConnection>;
  private readonly held: HeldTransactions<MysqlConnection>;
  private readonly options: DatabaseOptions;
  private readonly staging: Staging;

  constructor(address: Address, options: DatabaseOptions, staging: Staging) {
    this.metadataPool = new Connections(address, QUESTION_CONNECTIONS, MysqlConnection.open);
    this.transferPool = new Connections(address, TRANSFER_CONNECTIONS, MysqlConnection.open);
    this.held = new HeldTransactions(address, MysqlConnection.open);
    this.options = options;
    this.staging = staging;
  }

  async dialect(): Promise<RemoteDialect> {
    return MYSQL_DIALECT;
  }

  quoteTable({ schema, name }: RemoteName): string {
    return `${quoteName(schema)}.${quoteName(name)}`;
  }

  async schemas(context: StatementContext): Promise<string[]> {
    return (await this.queryMetadata<{ name: string }>(context, SCHEMAS)).map(({ name }) => name);
  }

  async tables(context: StatementContext, schema: string): Promise<string[]> {
    return (await this.queryMetadata<{ name: string }>(context, TABLES, [schema])).map(({ name }) => name);
  }

  async columns(context: StatementContext, table: RemoteName): Promise<RemoteColumn[]> {
    const [rows, heads] = await Promise.all([
      this.queryAboutTable<ColumnRow>(context, COLUMNS, table),
      this.queryAboutTable<{ name: string }>(context, INDEX_HEADS, table),
    ]);
    const indexed = new Set(heads.map(({ name }) => name));
    return rows.map((row) => columnOf(row, indexed.has(row.name), this.options));
  }

  /** EXPLAIN has the engine's row count as it is now; `information_schema` keeps an old one for a day. */
  async statistics(context: StatementContext, table: RemoteName): Promise<TableStatistics | undefined> {
    const [storage] = await this.queryAboutTable<Storage>(context, STORAGE, table);
    if (!storage) return undefined;
    const rows = await this.estimateRows(context, `SELECT 1 FROM ${this.quoteTable(table)}`);
    const heads = await this.queryAboutTable<{ name: string; values: string; isKey: number }>(
      context,
      INDEX_HEADS,
      table,
    );
    const columns = heads.map(({ name, values, isKey }) => {
      const distinctValues = Number(isKey) ? rows : Math.min(Number(values), rows) || undefined;
      return [name.toLowerCase(), { distinctValues }] as const;
    });
    return { rows, columns: new Map(columns), uniqueKeys: await this.uniqueKeys(context, table) };
  }

  private async uniqueKeys(context: StatementContext, table: RemoteName): Promise<string[][]> {
    const parts = await this.queryAboutTable<{ index: string; name: string | null }>(context, UNIQUE_KEY_PARTS, table);
    const keys = new Map<string, string[]>();
    for (const { index, name } of parts) keys.set(index, [...(keys.get(index) ?? []), name?.toLowerCase() ?? ""]);
    return [...keys.values()].filter((key) => !key.includes(""));
  }

  /** Connections cannot share a snapshot, so a catalog that asks for several splits does without one. */
  async snapshot(context: StatementContext, request: ReadRequest): Promise<SqlSnapshot> {
    if (this.options.maxSplits === 1) return oneConnection(request);
    return { needsOneWorker: false, parts: (select) => this.keyRanges(context, select) };
  }

  /** Ranges of a primary key that starts with an integer. */
  private async keyRanges(context: StatementContext, select: RemoteSelect): Promise<ScanPart[]> {
    const whole = [{ where: [] }];
    const { table } = select;
    const [key] = table ? await this.queryAboutTable<{ name: string }>(context, PRIMARY_HEAD, table) : [];
    if (!table || !key) return whole;
    const [storage] = await this.queryAboutTable<Storage>(context, STORAGE, table);
    const rowBytes = Number(storage?.rowBytes) || TYPICAL_ROW_BYTES;
    const count = this.options.partsFor(rowBytes * (await this.estimateRows(context, selectSql(select, []))));
    const columns = count > 1 ? await this.queryAboutTable<ColumnRow>(context, COLUMNS, table) : [];
    if (!columns.some(({ name, declared }) => name === key.name && /^(tiny|small|medium|big)?int\b/.test(declared)))
      return whole;
    const sql = `t.${quoteName(key.name)}`;
    const extremes = `SELECT min(${sql}) AS low, max(${sql}) AS high FROM ${select.from}`;
    const [ends] = await this.queryMetadata<{ low: string | null; high: string | null }>(context, extremes);
    const low = BigInt(ends?.low ?? 0);
    const high = BigInt(ends?.high ?? 0);
    const bounds = Array.from(
      { length: count - 1 },
      (_, index) => low + ((high - low) * BigInt(index + 1)) / BigInt(count),
    );
    return rangesAt(sql, [...new Set(bounds)].map(String)).map((where) => ({ where }));
  }

  transferSql(sql: string): string {
    return sql;
  }

  read(context: StatementContext, query: string, table: StagedTable, { shared }: ScanPart): Promise<SourceRelation> {
    const encodings = table.fields.map(({ type }) => (type.kind === "varbinary" ? "hex" : "utf8"));
    async function* texts(connection: MysqlConnection): AsyncGenerator<TextRow[]> {
      for await (const batch of connection.batches(query)) {
        yield batch.map((row) => row.map((value, index) => value?.toString(encodings[index]) ?? null));
      }
      const warnings = await connection.query<{ Code: number; Message: string }>("SHOW WARNINGS");
      const overflow = warnings.find(({ Code }) => Number(Code) === PACKET_OVERFLOWED);
      if (overflow) throw new Error(overflow.Message);
    }
    // The end of one task must not break off a result on the connection that the others need.
    const signal = shared ? present(context.executionSignal) : context.signal;
    const stage = (connection: MysqlConnection): Promise<SourceRelation> =>
      this.staging.rows({ ...context, signal }, table, texts(connection));
    if (!shared) return this.transferPool.use(signal, stage);
    return this.held.use(
      { lifetime: signal, calls: shared.scans, begin: (connection) => beginForTables(connection, shared.tables) },
      stage,
    );
  }

  /** Each line is a row of VALUES. LOAD DATA LOCAL is off by default, and turns errors into warnings. */
  fileStatement(rows: string, columns: readonly ColumnDefinition[], file: string): string {
    const values = columns.map((column, index) => `coalesce(${literalText(`f${index}`, column)}, 'NULL')`);
    const format = "FORMAT csv, HEADER false, DELIMITER '\t', QUOTE '', ESCAPE '', NEW_LINE '\\n', COMPRESSION none";
    return `COPY (SELECT concat('(', ${values.join(", ',', ")}, ')') FROM (${rows})) TO ${kernelText(file)} (${format})`;
  }

  async load(context: StatementContext, { table, creation, columns, file }: LoadRequest): Promise<void> {
    if (creation === undefined) return file === undefined ? undefined : this.insert(context, table, columns, file);
    // DDL is not part of a transaction, so a new table gets its name only when it has its rows.
    const draft = { ...table, name: `skein_draft_${randomBytes(8).toString("hex")}` };
    try {
      await this.execute(context, `CREATE TABLE ${this.quoteTable(draft)} (${creation}) ENGINE = InnoDB`);
      if (file !== undefined) await this.insert(context, draft, columns, file);
      await this.execute(context, `RENAME TABLE ${this.quoteTable(draft)} TO ${this.quoteTable(table)}`);
    } catch (error) {
      const unbound = { ...context, signal: new AbortController().signal };
      const report = reportFailure("dropping a draft table", { table: this.quoteTable(draft) });
      await this.execute(unbound, `DROP TABLE IF EXISTS ${this.quoteTable(draft)}`).catch(report);
      throw error;
    }
  }

  /** DDL commits by itself, so it is never cancelled: there would be no knowing whether it had. */
  execute({ signal }: StatementContext, sql: string): Promise<void> {
    return this.transferPool.use(signal, async (connection, shield) => {
      shield();
      await connection.query(sql);
    });
  }

  async close(): Promise<void> {
    await Promise.all([this.metadataPool.close(), this.transferPool.close(), this.held.close()]);
  }

  private async insert(context: StatementContext, table: RemoteName, columns: string, file: string): Promise<void> {
    const [storage] = await this.queryAboutTable<Storage>(context, STORAGE, table);
    if (storage?.transactions !== "YES") {
      const what = storage ? `is stored by ${storage.engine}, which cannot undo a failed INSERT` : "is a view";
      throw new SkeinError("NOT_SUPPORTED", `Cannot write to '${table.schema}.${table.name}': it ${what}`);
    }
    await this.transferPool.use(context.signal, async (connection, shield) => {
      await connection.query("START TRANSACTION");
      await insertFile(connection, `${this.quoteTable(table)} (${columns})`, file);
      shield();
      await connection.query("COMMIT");
    });
  }

  private async estimateRows(context: StatementContext, query: string): Promise<number> {
    const [step] = await this.queryMetadata<{ rows: string | null }>(context, `EXPLAIN FORMAT = TRADITIONAL ${query}`);
    return Number(step?.rows ?? 0);
  }

  private queryMetadata<Row>({ signal }: StatementContext, sql: string, values?: readonly string[]): Promise<Row[]> {
    return this.metadataPool.use(signal, (connection) => connection.query<Row>(sql, values));
  }

  private queryAboutTable<Row>(context: StatementContext, sql: string, { schema, name }: RemoteName): Promise<Row[]> {
    return this.queryMetadata(context, sql, [schema, name]);
  }
}
