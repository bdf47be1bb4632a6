import { type DuckDBConnection, DuckDBInstance } from "@duckdb/node-api";
import { connectInSchema, failed } from "../oracle/answers.ts";
import { answerOf, postgresAnswerOf, type QueryOutcome } from "./answers.ts";
import type { FuzzTable } from "./generator/tables.ts";

/** Without its optimizer, it shares no faulty rewrite with Skein's kernel. */
const SETUP = "PRAGMA disable_optimizer; SET integer_division = true";

/** Another engine, which runs the same SQL text on plain tables. */
export interface Oracle {
  run(statement: string): Promise<void>;
  answer(query: string): Promise<QueryOutcome>;
  close(): Promise<void>;
}

/** The table without what says how Skein stores it. */
export const asPlainTable = (table: FuzzTable): FuzzTable => ({
  ...table,
  layout: "",
  changes: table.changes.filter(({ isPhysical }) => !isPhysical),
});

/** Its clocks change twice a year. */
export const POSTGRES_ZONE = "America/New_York";

export async function openPostgresOracle(url: string): Promise<Oracle> {
  const { ask, end } = await connectInSchema(url);
  await ask(`SET TimeZone = '${POSTGRES_ZONE}'; SET jit = off; SET statement_timeout = '5s'`);
  return {
    async run(statement) {
      const answer = await ask(statement);
      if (failed(answer)) throw new Error(answer.message);
    },
    async answer(query) {
      const answer = await ask(query);
      return failed(answer) ? { error: answer.message } : postgresAnswerOf(query, answer.types, answer.rows);
    },
    close: end,
  };
}

export class DuckDbOracle implements Oracle {
  private readonly instance: DuckDBInstance;
  private readonly connection: DuckDBConnection;

  private constructor(instance: DuckDBInstance, connection: DuckDBConnection) {
    this.instance = instance;
    this.connection = connection;
  }

  static async open(): Promise<Oracle> {
    const options = { threads: "1", memory_limit: "256MB", temp_directory: "", disable_database_invalidation: "true" };
    const instance = await DuckDBInstance.create(":memory:", options);
    const connection = await instance.connect();
    await connection.run(SETUP);
    return new DuckDbOracle(instance, connection);
  }

  async run(statement: string): Promise<void> {
    await this.connection.run(statement);
  }

  async answer(query: string): Promise<QueryOutcome> {
    try {
      const result = await this.connection.runAndReadAll(query);
      return answerOf(query, result.columnTypes().map(String), result.getRowsJson());
    } catch (error) {
      return { error: String(error) };
    }
  }

  async close(): Promise<void> {
    this.connection.closeSync();
    this.instance.closeSync();
  }
}
