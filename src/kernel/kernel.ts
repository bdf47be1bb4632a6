import {
  type DuckDBConnection,
  type DuckDBDataChunk,
  DuckDBInstance,
  type DuckDBMaterializedResult,
  type DuckDBType,
  type JS,
  JSDuckDBValueConverter,
} from "@duckdb/node-api";
import { quoteText } from "../functions/representation.ts";
import { present } from "../types/errors.ts";
import type { TextCell } from "../types/postgres-text.ts";
import { Activity } from "./activity.ts";
import { ConnectionPool } from "./connection-pool.ts";
import { translateKernelError } from "./errors.ts";
import { DISABLED_OPTIMIZERS, mayFetchLate, UNSPILLABLE_BYTES_QUERY } from "./internals.ts";
import { InterruptibleConnection } from "./interruptible-connection.ts";
import { checkLambdaNesting } from "./lambda-limit.ts";
import { missingScriptFunctions } from "./script-functions.ts";
import { textColumn, textRows } from "./text-column.ts";

export interface KernelOptions {
  readonly threads: number;
  readonly memoryBytes: number;
  /** The only folders that it may read or write, besides `spillFolder`. */
  readonly folders: readonly string[];
  readonly spillFolder: string;
}

export interface RunOptions {
  readonly signal?: AbortSignal;
  /** Where the kernel writes its profile of the statement, as JSON. */
  readonly profileFile?: string;
  /** Past this, the statement's joins, aggregates and sorts spill to disk. */
  readonly memoryBytes?: number;
  /** An aggregate whose keys span at most 2^n values uses an array in place of a hash table. */
  readonly arrayBits?: number;
  /** Keeps the footers of the files that it reads, until memory runs short. Not for files that are read once. */
  readonly keepsFooters?: boolean;
  /** A partitioned write flushes when its partitions average twice this many rows. */
  readonly flushRows?: number;
  /** The statement ends in ORDER BY. Without this, several threads stream the parts of a large result in any order. */
  readonly isSorted?: boolean;
  /** The kernel still counts as idle while it runs. */
  readonly isBackground?: boolean;
}

export type KernelRow = Record<string, JS>;

/** Fetching would go through another thread for each chunk. */
const chunksOf = (result: DuckDBMaterializedResult): DuckDBDataChunk[] =>
  Array.from({ length: result.chunkCount }, (_, index) => result.getChunk(index));

/** The DuckDB instance that runs a node's share of every query. */
export class Kernel {
  readonly activity = new Activity();
  private readonly scriptFunctionNames = new Set<string>();
  readonly threads: number;
  readonly memoryBytes: number;
  private readonly instance: DuckDBInstance;
  private readonly connections: ConnectionPool;

  private constructor(instance: DuckDBInstance, threads: number, memoryBytes: number) {
    this.instance = instance;
    this.connections = new ConnectionPool(instance);
    this.memoryBytes = memoryBytes;
    this.threads = threads;
  }

  static async open({ threads, memoryBytes, folders, spillFolder }: KernelOptions): Promise<Kernel> {
    const instance = await DuckDBInstance.create(":memory:", {
      threads: String(threads),
      // A COPY that is cancelled while these threads write its file can deadlock with them.
      async_threads: "0",
      memory_limit: `${Math.floor(memoryBytes)}B`,
      temp_directory: spillFolder,
      autoinstall_known_extensions: "false",
      autoload_known_extensions: "false",
      allow_community_extensions: "false",
      allow_persistent_secrets: "false",
      preserve_insertion_order: "false",
      disable_database_invalidation: "true",
      max_expression_depth: "10000",
    });
    const kernel = new Kernel(instance, threads, memoryBytes);
    await kernel.run(
      [
        `SET GLOBAL disabled_optimizers = '${DISABLED_OPTIMIZERS}'`,
        // A dynamic filter with up to this many keys only skips row groups, and does not filter rows.
        "SET GLOBAL dynamic_or_filter_threshold = 1",
        // Files are local. Prefetching a whole row group takes fresh memory, up to a gigabyte, and a tenth more time.
        "SET GLOBAL disable_parquet_prefetching = true",
        // A sort key may be a constant.
        "SET GLOBAL order_by_non_integer_literal = true",
        "SET GLOBAL TimeZone = 'UTC'",
        `SET allowed_directories = [${folders.map(quoteText).join(", ")}]`,
        "SET allowed_configs = ['enable_profiling', 'profiling_output', 'operator_memory_limit', 'perfect_ht_threshold', 'parquet_metadata_cache', 'partitioned_write_flush_threshold', 'preserve_insertion_order', 'late_materialization_max_rows']",
        "SET enable_external_access = false",
        "SET lock_configuration = true",
      ].join(";"),
    );
    return kernel;
  }

  /** Runs a statement whose result is small. */
  run(sql: string, options: RunOptions = {}): Promise<KernelRow[]> {
    return this.withConnection(sql, options, async (connection) => {
      const result = await connection.run(sql);
      const names = result.deduplicatedColumnNames();
      const rows = chunksOf(result).flatMap((chunk) => chunk.convertRows(JSDuckDBValueConverter));
      return rows.map((row) => Object.fromEntries(names.map((name, index) => [name, row[index] ?? null])));
    });
  }

  /** The columns of a relation, none of whose rows are read. */
  describe(from: string): Promise<{ name: string; type: DuckDBType }[]> {
    const sql = `SELECT * FROM ${from} LIMIT 0`;
    return this.withConnection(sql, {}, async (connection) => {
      const result = await connection.run(sql);
      return result.columnNames().map((name, index) => ({ name, type: result.columnType(index) }));
    });
  }

  /** Runs a statement whose result is small, and has only text. */
  texts(sql: string, options: RunOptions = {}): Promise<TextCell[][]> {
    return this.withConnection(sql, options, async (connection) => {
      const result = await connection.run(sql);
      try {
        return chunksOf(result).flatMap(textRows);
      } finally {
        result.closeSync();
      }
    });
  }

  /**
   * Streams a result of one text column without NULLs. The kernel computes only a bounded amount ahead of the reader,
   * but it binds such a statement twice.
   */
  async *stream(sql: string, options: RunOptions = {}): AsyncGenerator<string[]> {
    const connection = await this.connect(sql, options);
    let hasSucceeded = false;
    try {
      const result = await connection.use((own) => own.stream(sql));
      try {
        for await (const chunk of result) yield textColumn(chunk);
      } finally {
        result.closeSync();
      }
      options.signal?.throwIfAborted();
      hasSucceeded = true;
    } catch (error) {
      throw options.signal?.aborted ? options.signal.reason : translateKernelError(error);
    } finally {
      connection.release(hasSucceeded);
    }
  }

  /** The memory of all running statements that the kernel can neither spill nor evict. */
  async unspillableBytes(): Promise<number> {
    const [row] = await this.run(UNSPILLABLE_BYTES_QUERY, { isBackground: true });
    return Number(present(row).bytes);
  }

  close(): void {
    this.connections.close();
    this.instance.closeSync();
  }

  private async withConnection<T>(
    sql: string,
    options: RunOptions,
    work: (connection: DuckDBConnection) => Promise<T>,
  ): Promise<T> {
    const connection = await this.connect(sql, options);
    let hasSucceeded = false;
    try {
      const result = await connection.use(work);
      hasSucceeded = true;
      return result;
    } catch (error) {
      throw options.signal?.aborted ? options.signal.reason : translateKernelError(error);
    } finally {
      connection.release(hasSucceeded);
    }
  }

  private async connect(
    sql: string,
    { signal, profileFile, memoryBytes, arrayBits, keepsFooters, flushRows, isSorted, isBackground }: RunOptions,
  ): Promise<InterruptibleConnection> {
    signal?.throwIfAborted();
    checkLambdaNesting(sql);
    const settings = [
      ...(memoryBytes ? [`SET operator_memory_limit = '${Math.ceil(memoryBytes)}B'`] : []),
      ...(arrayBits ? [`SET perfect_ht_threshold = ${arrayBits}`] : []),
      ...(keepsFooters ? ["SET SESSION parquet_metadata_cache = true"] : []),
      ...(flushRows ? [`SET SESSION partitioned_write_flush_threshold = ${flushRows}`] : []),
      ...(isSorted ? ["SET SESSION preserve_insertion_order = true"] : []),
      ...(mayFetchLate(sql) ? [] : ["SET SESSION late_materialization_max_rows = 0"]),
      ...(profileFile ? ["SET enable_profiling = 'json'", `SET profiling_output = ${quoteText(profileFile)}`] : []),
    ].join(";");
    const connection = await this.connections.take(settings);
    for (const missing of missingScriptFunctions(sql, this.scriptFunctionNames))
      connection.registerScalarFunction(missing);
    const ended = isBackground ? undefined : this.activity.begin();
    return new InterruptibleConnection(connection, signal, (isClean) => {
      ended?.();
      if (isClean && !profileFile) this.connections.giveBack(connection, settings);
      else connection.closeSync();
    });
  }
}
