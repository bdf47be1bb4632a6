import path from "node:path";
import { type BenchAnswer, findDifference } from "./answers.ts";
import { fillCache, loadWarehouse, startOnCopy, startPinnedCluster } from "./clusters.ts";
import { type BenchEngine, connectRemote, openDuckdb, startSkeinCluster } from "./engines.ts";
import { measureTime, median, printTable, saveJson } from "./report.ts";
import { type BenchQuery, readQueries, statementsIn } from "./suite.ts";

export interface QueriesOptions {
  readonly files?: string;
  readonly dataset?: string;
  readonly workers: readonly number[];
  readonly warehouse?: string;
  readonly warehouseWorkers: readonly number[];
  readonly pinned?: boolean;
  readonly catalog: string;
  readonly schema?: string;
  readonly session?: Readonly<Record<string, string>>;
  readonly setup?: string;
  readonly etc?: string;
  readonly duckdb: "parquet" | "native" | "both" | "none";
  readonly trino?: URL;
  readonly trinoCatalog: string;
  readonly warmups: number;
  readonly runs: number;
  readonly only?: RegExp;
  readonly json?: string;
}

interface Measurement {
  readonly engine: string;
  readonly milliseconds: number[];
  /** A wrong answer or an error. Its times then count for nothing. */
  fault?: string;
}

export interface QueryFigures {
  readonly name: string;
  /** What the answers were compared with. */
  readonly checkedAgainst: string;
  readonly measurements: readonly Measurement[];
}

/** Adds each to `engines` as it opens, so that the caller can close them whatever happens. DuckDB comes first. */
async function openEngines(
  engines: BenchEngine[],
  options: QueriesOptions,
  queries: readonly BenchQuery[],
  dataset?: string,
): Promise<void> {
  const { files, etc, catalog, schema = catalog === "files" ? dataset : undefined, session: properties } = options;
  const schemaFolder = files && path.join(files, dataset === undefined || dataset === "default" ? "" : dataset);
  for (const storage of ["parquet", "native"] as const) {
    if ([storage, "both"].includes(options.duckdb)) engines.push(await openDuckdb(storage, schemaFolder));
  }
  if (options.trino) {
    engines.push(connectRemote("trino", options.trino, { catalog: options.trinoCatalog, schema: dataset }));
  }
  const flags = [...(files ? ["--files", files] : []), ...(etc ? ["--etc", etc] : [])];
  const start = options.pinned ? startPinnedCluster : startSkeinCluster;
  for (const workers of options.workers) {
    const skein = await start(workers, flags, { catalog, schema, properties });
    engines.push(skein);
    for (const sql of options.setup === undefined ? [] : statementsIn(options.setup)) await skein.run(sql);
  }
  const { warehouse } = options;
  if (warehouse === undefined || files === undefined || dataset === undefined) return;
  await loadWarehouse(warehouse, files, dataset);
  const session = { schema: dataset, properties };
  for (const workers of options.warehouseWorkers) {
    const skein = await startOnCopy(warehouse, (data) => start(workers, [...flags, ...data], session));
    engines.push(skein);
    await fillCache(skein.name, skein.workerFolders ?? [skein.data], async () => {
      // A query that fails is reported when it is timed.
      for (const { sql } of queries) await skein.run(sql).catch(() => undefined);
    });
  }
}

/** The engines take turns, so that a change in the machine's load falls on all alike. Every answer is checked. */
async function measure(query: BenchQuery, engines: BenchEngine[], options: QueriesOptions): Promise<QueryFigures> {
  let reference: { source: string; answer: BenchAnswer } | undefined = query.expected && {
    source: "the suite",
    answer: query.expected,
  };
  const turns = engines.map((engine) => {
    const measurement: Measurement = { engine: engine.name, milliseconds: [] };
    return { engine, measurement };
  });
  for (let round = -options.warmups; round < options.runs; round++) {
    for (const { engine, measurement } of turns.filter((turn) => turn.measurement.fault === undefined)) {
      try {
        const sql = engine.name.startsWith("duckdb") ? (query.duckdbSql ?? query.sql) : query.sql;
        const { value, milliseconds } = await measureTime(() => engine.run(sql));
        if (!engine.isSkein) reference ??= { source: engine.name, answer: value };
        const wrong = reference && findDifference(reference.answer, value, query.ordered);
        if (wrong) measurement.fault = `differs from ${reference?.source}: ${wrong}`;
        else if (round >= 0) measurement.milliseconds.push(milliseconds);
      } catch (error) {
        measurement.fault = `failed: ${(error as Error).message}`;
      }
    }
  }
  const measurements = turns.map(({ measurement }) => measurement);
  return { name: query.name, checkedAgainst: reference?.source ?? "nothing", measurements };
}

const timeOf = ({ fault, milliseconds }: Measurement): number => (fault ? Number.NaN : median(milliseconds));
const figure = (value: number, digits: number): string => (Number.isNaN(value) ? "-" : value.toFixed(digits));

/** Prints the table, and gives each engine's total. */
function summarize(figures: readonly QueryFigures[], engines: readonly BenchEngine[]): Record<string, number> {
  const names = engines.map(({ name }) => name);
  const indexes = (skein: boolean): number[] => engines.flatMap(({ isSkein }, at) => (isSkein === skein ? at : []));
  const pairs = indexes(false).flatMap((peer) => indexes(true).map((skein) => [skein, peer] as const));
  const row = (label: string, times: readonly number[]): string[] => [
    label,
    ...times.map((time) => figure(time, 1)),
    ...pairs.map(([skein, peer]) => figure((times[skein] ?? 0) / (times[peer] ?? 0), 2)),
  ];
  // Totals compare only if they cover the same queries.
  const common = figures.map(({ measurements }) => measurements.map(timeOf)).filter((all) => !all.some(Number.isNaN));
  const sumOf = (term: (time: number) => number): number[] =>
    names.map((_, at) => common.reduce((sum, times) => sum + term(times[at] ?? 0), 0));
  const totals = sumOf((time) => time);
  const means = sumOf(Math.log).map((sum) => Math.exp(sum / common.length));
  printTable(
    ["ms", ...names, ...pairs.map(([skein, peer]) => `${names[skein]}/${names[peer]}`)],
    [
      ...figures.map(({ name, measurements }) => row(name, measurements.map(timeOf))),
      row(`total of ${common.length}`, totals),
      row("geometric mean", means),
    ],
  );
  return Object.fromEntries(names.map((name, at) => [name, totals[at] ?? 0]));
}

/** Gives the exit code: 1 if Skein failed a query or gave a wrong answer. */
export async function benchQueries(source: string, options: QueriesOptions): Promise<number> {
  const queries = readQueries(source).filter(({ name }) => options.only?.test(name) ?? true);
  if (queries.length === 0) throw new Error(`No queries to run in ${source}`);
  const [dataset, ...others] = new Set(queries.map((query) => options.dataset ?? query.dataset));
  if (others.length > 0) throw new Error("The queries read several data sets. Choose some with --only");
  if (dataset !== undefined && options.files === undefined) throw new Error(`Give the folder of ${dataset} as --files`);

  const engines: BenchEngine[] = [];
  const figures: QueryFigures[] = [];
  try {
    await openEngines(engines, options, queries, dataset);
    for (const query of queries) {
      const measured = await measure(query, engines, options);
      figures.push(measured);
      console.error(query.name, measured.measurements.map((m) => `${m.engine} ${figure(timeOf(m), 0)}`).join(", "));
    }
  } finally {
    for (const engine of engines) await engine.close();
  }

  saveJson(options.json, { totals: summarize(figures, engines), queries: figures });
  for (const { name, checkedAgainst, measurements } of figures) {
    if (checkedAgainst === "nothing") console.log(`${name}: no answer to check against`);
    for (const { engine, fault } of measurements) if (fault) console.log(`${name}: ${engine} ${fault.slice(0, 400)}`);
  }
  const faulty = figures.some(({ measurements }) => measurements.some((m, at) => m.fault && engines[at]?.isSkein));
  return faulty ? 1 : 0;
}
