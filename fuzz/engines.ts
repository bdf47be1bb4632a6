import { typeName } from "../oracle/answers.ts";
import type { Session } from "../src/config/session.ts";
import { newSession } from "../src/config/session.ts";
import type { Query } from "../src/coordinator/query.ts";
import type { Dialect } from "../src/types/dialect.ts";
import { SkeinError } from "../src/types/errors.ts";
import type { TextCell } from "../src/types/postgres-text.ts";
import { cellsInLine } from "../src/types/postgres-text.ts";
import { postgresType } from "../src/types/postgres-types.ts";
import { startEngine } from "../test/support/engine.ts";
import { answerOf, postgresAnswerOf, type QueryOutcome } from "./answers.ts";
import { distortionFactor, type RunConfiguration } from "./configurations.ts";
import type { FuzzTable } from "./generator/tables.ts";
import { asPlainTable, DuckDbOracle, type Oracle, openPostgresOracle, POSTGRES_ZONE } from "./oracle.ts";
import { Random } from "./random.ts";
import { statementsBetween } from "./schemas.ts";

type Engine = Awaited<ReturnType<typeof startEngine>>;

/** A query that hangs is a failure too. */
const MAX_RUN_TIME = "2m";

/** The rows as PostgreSQL's port would send them. */
async function postgresAnswer(query: Query, sql: string): Promise<QueryOutcome> {
  const rows: TextCell[][] = [];
  while (!query.done) for (const line of await query.take(1000)) rows.push(cellsInLine(line));
  if (query.error) throw query.error;
  return postgresAnswerOf(
    sql,
    (query.columns ?? []).map(({ type }) => typeName(postgresType(type).oid)),
    rows,
  );
}

/** A stage lists only its first operators, so this can miss a layout in a large one. */
const readsLayout = ({ stages }: Query): boolean =>
  stages.some(({ operators }) => operators.some((label) => label.includes(" layout ")));

const clusterName = ({ workers, isRemote }: RunConfiguration): string => (isRemote ? "remote" : String(workers));

export function cpuSeconds(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1e6;
}

/** The oracle and a Skein cluster of each size. Each starts, and gets its tables, when it is first asked. */
export class Engines {
  private readonly clusters = new Map<string, Engine>();
  private readonly loaded = new Map<string, FuzzTable>();
  private oracle: Oracle | undefined;
  private distortion: Random | undefined;

  /** Of the last query on Skein. The seconds are this process's CPU time, without the loading of tables. */
  lastRun = { seconds: 0, readsLayout: false };
  readonly dialect: Dialect;
  private readonly postgresUrl: string | undefined;

  /** With a PostgreSQL server, that is the oracle, and Skein speaks its dialect. */
  constructor(postgresUrl?: string) {
    this.postgresUrl = postgresUrl;
    this.dialect = postgresUrl ? "postgresql" : "trino";
  }

  async askOracle(tables: readonly FuzzTable[], query: string): Promise<QueryOutcome> {
    this.oracle ??= await (this.postgresUrl ? openPostgresOracle(this.postgresUrl) : DuckDbOracle.open());
    const { oracle } = this;
    await this.load("oracle", tables.map(asPlainTable), (statement) => oracle.run(statement));
    return oracle.answer(query);
  }

  /** A change to a table that fails is the query's error. */
  async askSkein(tables: readonly FuzzTable[], sql: string, configuration: RunConfiguration): Promise<QueryOutcome> {
    const cluster = await this.cluster(configuration);
    try {
      this.distortion = undefined;
      await this.load(clusterName(configuration), tables, cluster.query);
      const started = cpuSeconds();
      const { query, outcome } = await this.run(cluster, sql, configuration);
      this.lastRun = { seconds: cpuSeconds() - started, readsLayout: readsLayout(query) };
      return outcome;
    } catch (error) {
      this.lastRun = { seconds: 0, readsLayout: false };
      return { error: error instanceof SkeinError ? `${error.errorName}: ${error.message}` : String(error) };
    }
  }

  private async run(
    cluster: Engine,
    sql: string,
    { properties, distortion }: RunConfiguration,
  ): Promise<{ query: Query; outcome: QueryOutcome }> {
    if (distortion !== undefined) this.distortion = new Random(distortion);
    const session = this.session({ ...properties, query_max_run_time: MAX_RUN_TIME });
    if (this.dialect === "postgresql") {
      const query = cluster.coordinator.submit(sql, newSession(session), { encoding: "postgres" });
      return { query, outcome: await postgresAnswer(query, sql) };
    }
    const { query, types, rows } = await cluster.connect(session)(sql);
    return { query, outcome: answerOf(sql, types, rows) };
  }

  async close(): Promise<void> {
    await this.oracle?.close();
    for (const cluster of this.clusters.values()) await cluster.stop();
  }

  private session(properties: RunConfiguration["properties"] = {}): Partial<Session> {
    const { dialect } = this;
    return {
      properties: { ...properties, sql_dialect: dialect },
      timeZone: dialect === "postgresql" ? POSTGRES_ZONE : "UTC",
    };
  }

  private async cluster(configuration: RunConfiguration): Promise<Engine> {
    const [name, { workers, isRemote }] = [clusterName(configuration), configuration];
    const distortion = (): number => (this.distortion ? distortionFactor(this.distortion) : 1);
    const cluster =
      this.clusters.get(name) ?? (await startEngine({ workers, isRemote, distortion, session: this.session() }));
    this.clusters.set(name, cluster);
    return cluster;
  }

  /** Brings the engine's tables up to date. One whose statement fails is made anew the next time. */
  private async load(
    engine: string,
    tables: readonly FuzzTable[],
    run: (statement: string) => Promise<unknown>,
  ): Promise<void> {
    for (const table of tables) {
      const key = `${engine}.${table.name}`;
      const statements = statementsBetween(this.loaded.get(key), table);
      this.loaded.delete(key);
      for (const statement of statements) await run(statement);
      this.loaded.set(key, table);
    }
  }
}
