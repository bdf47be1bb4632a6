import { SkeinError } from "../src/types/errors.ts";
import { startEngine } from "../test/support/engine.ts";
import { answerOf, type QueryOutcome } from "./answers.ts";
import { distortionFactor, type RunConfiguration } from "./configurations.ts";
import { type FuzzTable, tableStatements } from "./generator/tables.ts";
import { Oracle } from "./oracle.ts";
import { Random } from "./random.ts";

type Engine = Awaited<ReturnType<typeof startEngine>>;

/** A query that hangs is a failure too. */
const MAX_RUN_TIME = "2m";

/** The oracle and a Skein cluster of each size. Each starts, and gets its tables, when it is first asked. */
export class Engines {
  private readonly clusters = new Map<number, Engine>();
  private readonly loaded = new Map<string, FuzzTable>();
  private oracle: Oracle | undefined;
  private distortion: Random | undefined;

  async askOracle(tables: readonly FuzzTable[], query: string): Promise<QueryOutcome> {
    this.oracle ??= await Oracle.open();
    for (const table of this.claimUnloaded("oracle", tables)) await this.oracle.load(table);
    return this.oracle.answer(query);
  }

  async askSkein(tables: readonly FuzzTable[], query: string, configuration: RunConfiguration): Promise<QueryOutcome> {
    const { workers, properties, distortion } = configuration;
    const cluster = await this.cluster(workers);
    this.distortion = undefined;
    for (const statement of this.claimUnloaded(workers, tables).flatMap(tableStatements))
      await cluster.query(statement);
    if (distortion !== undefined) this.distortion = new Random(distortion);
    try {
      const run = cluster.connect({ properties: { ...properties, query_max_run_time: MAX_RUN_TIME } });
      const { types, rows } = await run(query);
      return answerOf(query, types, rows);
    } catch (error) {
      return { error: error instanceof SkeinError ? `${error.errorName}: ${error.message}` : String(error) };
    }
  }

  async close(): Promise<void> {
    this.oracle?.close();
    for (const cluster of this.clusters.values()) await cluster.stop();
  }

  private async cluster(workers: number): Promise<Engine> {
    const distortion = (): number => (this.distortion ? distortionFactor(this.distortion) : 1);
    const cluster = this.clusters.get(workers) ?? (await startEngine({ workers, distortion }));
    this.clusters.set(workers, cluster);
    return cluster;
  }

  /** Returns the tables that the engine has not loaded yet, and marks them as loaded. */
  private claimUnloaded(engine: number | "oracle", tables: readonly FuzzTable[]): FuzzTable[] {
    const missing = tables.filter((table) => this.loaded.get(`${engine}.${table.name}`) !== table);
    for (const table of missing) this.loaded.set(`${engine}.${table.name}`, table);
    return missing;
  }
}
