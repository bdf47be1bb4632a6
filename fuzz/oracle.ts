import { type DuckDBConnection, DuckDBInstance } from "@duckdb/node-api";
import { answerOf, type QueryOutcome } from "./answers.ts";
import { type FuzzTable, tableStatements } from "./generator/tables.ts";

/** Without its optimizer, it shares no faulty rewrite with Skein's kernel. */
const SETUP = "PRAGMA disable_optimizer; SET integer_division = true";

/** Bare DuckDB, which runs the same SQL text on plain tables. */
export class Oracle {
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
    return new Oracle(instance, connection);
  }

  async load(table: FuzzTable): Promise<void> {
    await this.connection.run(tableStatements({ ...table, layout: "" }).join(";"));
  }

  async answer(query: string): Promise<QueryOutcome> {
    try {
      const result = await this.connection.runAndReadAll(query);
      return answerOf(query, result.columnTypes().map(String), result.getRowsJson());
    } catch (error) {
      return { error: String(error) };
    }
  }

  close(): void {
    this.connection.closeSync();
    this.instance.closeSync();
  }
}
