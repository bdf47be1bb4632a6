import { SkeinError } from "../src/types/errors.ts";
import { startEngine } from "../test/support/engine.ts";
import { answerOf, type Outcome } from "./answers.ts";
import { type Configuration, distortionFactor } from "./configurations.ts";
import { type Table, tableStatements } from "./generator/tables.ts";
import { Oracle } from "./oracle.ts";
import { Random } from "./random.ts";

type Engine = Awaited<ReturnType<typeof startEngine>>;

/** A query that hangs is a failure too. */
const MAX_RUN_TIME = "2m";

/** The oracle and a Skein cluster of each size. Each starts, and gets its tables, when it is first asked. */
export class Engines {
  private readonly clusters = new Map<number, Engine>();
  private readonly loaded = new Map<string, Table>();
  private oracle: Oracle | undefined;
  private distortion: Random | undefined;

  async askOracle(tables: readonly Table[], query: string): Promise<Outcome> {
    this.oracle ??= await Oracle.open();
    for (const table of this.missing("oracle", tables)) await this.oracle.load(table);
    return this.oracle.answer(query);
  }

  async askSkein(tables: readonly Table[], query: string, configuration: Configuration): Promise<Outcome> {
    const { workers, properties, distortion } = configuration;
    const cluster = await this.cluster(workers);
    this.distortion = undefined;
    for (const statement of this.missing(workers, tables).flatMap(tableStatements)) await cluster.query(statement);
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

  /** The tables that the engine has yet to load, which it is then taken to have. */
  private missing(engine: number | "oracle", tables: readonly Table[]): Table[] {
    const missing = tables.filter((table) => this.loaded.get(`${engine}.${table.name}`) !== table);
    for (const table of missing) this.loaded.set(`${engine}.${table.name}`, table);
    return missing;
  }
}
