import { Command, Option } from "commander";
import { collectSessionProperty, flagParser } from "../src/cli/flags.ts";
import { parseHttpUrl, wholeNumberParser } from "../src/config/option-values.ts";
import { benchAdvisor, DESIGNS } from "./advisor.ts";
import { benchAdvisorReading } from "./advisor-reading.ts";
import { drawChart } from "./chart.ts";
import { benchChecksums } from "./checksums.ts";
import { benchCopyIn } from "./copy-in.ts";
import { benchCsv } from "./csv.ts";
import { benchDeletes } from "./deletes.ts";
import { benchDownloads } from "./downloads.ts";
import { benchFetch } from "./fetch.ts";
import { benchFunctions } from "./functions/index.ts";
import { benchIcebergBuckets, benchIcebergPlanning } from "./iceberg.ts";
import { benchInserts } from "./inserts.ts";
import { benchIsolation } from "./isolation.ts";
import { benchLake } from "./lakes.ts";
import { benchLearning } from "./learning.ts";
import { benchLoad } from "./load.ts";
import { benchManyFiles } from "./many-files.ts";
import { benchMemory } from "./memory.ts";
import { benchPartitions } from "./partitions.ts";
import { benchPlanning } from "./planning.ts";
import { benchPostgresql } from "./postgresql.ts";
import { benchQueries } from "./queries.ts";
import { benchScale } from "./scale.ts";
import { benchShortQueries } from "./short-queries.ts";
import { serveSimulatedWorkers } from "./simulated-workers.ts";
import { benchSize } from "./size.ts";
import { benchSoak } from "./soak.ts";
import { benchStages } from "./stages.ts";
import { benchStartup } from "./startup.ts";
import { benchStream } from "./stream.ts";

const workerCount = flagParser(wholeNumberParser(1, 64));
const workerCounts = (list: string): number[] => (list === "none" ? [] : list.split(",").map(workerCount));
const clusterSizes =
  (least: number, most: number) =>
  (list: string): number[] =>
    list.split(",").map(flagParser(wholeNumberParser(least, most)));
const namePattern = (text: string): RegExp => new RegExp(text.replaceAll(",", "|"));
const runCount = flagParser(wholeNumberParser(1, 1000));
const scaleFactor = flagParser(wholeNumberParser(1, 100_000));
const program = new Command("npm run bench --");

const exitWith = async (code: Promise<number>): Promise<void> => {
  process.exitCode = await code;
};

program
  .command("queries", { isDefault: true })
  .description("time queries on Skein and its peers, and check the answers")
  .argument("<queries>", "a folder of .sql files, or a suite in JSON")
  .option("--files <dir>", "the Parquet data: DIR/dataset/table/*.parquet")
  .option("--dataset <name>", "the folder under --files that the queries read (default: the suite's)")
  .option("--workers <n,n>", "the Skein clusters to time, or none", workerCounts, [1])
  .option("--warehouse <dir>", "also time the data set in warehouse tables, loaded into this folder and kept")
  .option("--warehouse-workers <n,n>", "the clusters that read those", workerCounts, [1])
  .option("--pinned", "give each worker one core of its own")
  .option("--catalog <name>", "the catalog that Skein reads", "files")
  .option("--schema <name>", "the schema that Skein reads (default: the data set, in the catalog files)")
  .option("--session <name=value>", "a session property for Skein; may be repeated", collectSessionProperty)
  .option("--setup <file>", "SQL that each Skein cluster runs first, untimed")
  .option("--etc <dir>", "Skein's configuration folder")
  .addOption(
    new Option("--duckdb <storage>", "what DuckDB reads")
      .choices(["parquet", "native", "both", "none"])
      .default("parquet"),
  )
  .option("--trino <url>", "also time the Trino at this URL", flagParser(parseHttpUrl))
  .option("--trino-catalog <name>", "the catalog where Trino has the data set", "files")
  .option("--warmups <n>", "untimed runs of each query", flagParser(wholeNumberParser(0, 1000)), 1)
  .option("--runs <n>", "timed runs of each query", runCount, 3)
  .option("--only <pattern>", "only queries whose name matches; commas mean 'or'", namePattern)
  .option("--json <file>", "also write every figure to this file")
  .action((source, options) => exitWith(benchQueries(source, options)));

program
  .command("functions")
  .description("time every function and cast of both dialects against the kernel's nearest own form")
  .option("--rows <n>", "how many values each gets", flagParser(wholeNumberParser(1000, 10_000_000)), 1_000_000)
  .option("--only <pattern>", "only calls whose title matches, such as 'trino json_'", (text) => new RegExp(text))
  .option("--part <k/n>", "only the kth of n parts", (text) => text.split("/").map(runCount), [1, 1])
  .option("--all", "also list the calls that are within 3 times the kernel's time")
  .option("--json <file>", "also write every figure to this file")
  .action((options) => exitWith(benchFunctions(options)));

program
  .command("chart")
  .description("draw the figures that queries --json saved")
  .argument("<json>")
  .argument("<svg>")
  .action((json, svg) => exitWith(Promise.resolve(drawChart(json, svg))));

program
  .command("planning")
  .description("time the planning of queries, and of a join of 64 tables, for clusters that need not exist")
  .argument("<queries>", "a suite in JSON")
  .requiredOption("--files <dir>", "the Parquet data: DIR/dataset/table/*.parquet")
  .option("--workers <n,n>", "the cluster sizes", clusterSizes(1, 100_000), [1, 3, 1000])
  .option("--runs <n>", "timed runs of each query", runCount, 3)
  .option("--json <file>", "also write every figure to this file")
  .action((source, options) => exitWith(benchPlanning(source, options)));

program
  .command("startup")
  .description("time skein -e 'select 1' against node -e 0")
  .option("--runs <n>", "timed runs of each command", runCount, 21)
  .option("--json <file>", "also write every figure to this file")
  .action((options) => exitWith(benchStartup(options)));

program
  .command("short")
  .description("time SELECT 1 and lookups by key against DuckDB, and count the lookups of many clients")
  .option("--workers <n>", "the cluster's size", workerCount, 1)
  .option("--runs <n>", "timed runs of each statement, after as many untimed ones", runCount, 500)
  .option("--clients <n>", "how many clients", flagParser(wholeNumberParser(1, 1000)), 16)
  .option("--seconds <n>", "how long they work", flagParser(wholeNumberParser(1, 86_400)), 5)
  .option("--json <file>", "also write every figure to this file")
  .action((options) => exitWith(benchShortQueries(options)));

program
  .command("stream")
  .description("watch the coordinator's memory while a slow client reads a large table")
  .option("--table <name>", "the table to read", "tpch.sf1.lineitem")
  .option("--files <dir>", "the folder to mount as the catalog 'files'")
  .option("--workers <n>", "the cluster's size", workerCount, 3)
  .option("--pause <ms>", "how long the client waits after each page", flagParser(wholeNumberParser(0, 60_000)), 50)
  .option("--json <file>", "also write every figure to this file")
  .action((options) => exitWith(benchStream(options)));

program
  .command("stages")
  .description("measure the first row, sorts by ranges, and what a lost or slow worker costs")
  .option("--scale <schema>", "the schema of the catalog tpch that fills the tables", "sf1")
  .option("--runs <n>", "timed runs of each query", runCount, 5)
  .option("--only <pattern>", "only cases whose name matches; commas mean 'or'", namePattern)
  .option("--etc <dir>", "a configuration with exchange.base-directories, for kill-stored (default: a local folder)")
  .option("--json <file>", "also write every figure to this file")
  .action((options) => exitWith(benchStages(options)));

program
  .command("scale")
  .description("measure the coordinator's CPU time and memory for a task, against simulated workers")
  .option("--workers <n,n>", "the cluster sizes", clusterSizes(2, 5000), [10, 100, 1000])
  .option("--runs <n>", "measured runs on each", runCount, 3)
  .option("--json <file>", "also write every figure to this file")
  .action((options) => exitWith(benchScale(options)));

program
  .command("simulate-workers", { hidden: true })
  .argument("<n>")
  .action((count) => serveSimulatedWorkers(Number(count)));

program
  .command("load")
  .description("time CREATE TABLE AS against DuckDB's COPY, and a scan after many small inserts")
  .argument("<files>", "the Parquet data: DIR/dataset/lineitem/*.parquet")
  .option("--dataset <name>", "the folder that holds TPC-H's lineitem", "tpch_sf1")
  .option("--workers <n>", "the cluster's size", workerCount, 1)
  .option("--runs <n>", "timed runs of each load", runCount, 3)
  .option("--memory <size>", "the memory that each engine may use, such as 2GB")
  .option("--inserts <n>", "how many single rows are inserted", flagParser(wholeNumberParser(1, 20_000)), 2000)
  .option("--json <file>", "also write every figure to this file")
  .action((files, options) => exitWith(benchLoad(files, options)));

program
  .command("copy-in")
  .description("load rows through COPY FROM STDIN, and measure the CPU time of the coordinator and the workers")
  .option("--rows <n>", "how many rows", flagParser(wholeNumberParser(1, 100_000_000)), 1_000_000)
  .option("--baseline <file>", "another bin/skein.cjs to measure too")
  .option("--json <file>", "also write every figure to this file")
  .action((options) => exitWith(benchCopyIn(options)));

program
  .command("inserts")
  .description("count the single-row inserts that many clients commit, against those of one")
  .option("--clients <n>", "how many clients", flagParser(wholeNumberParser(1, 1000)), 16)
  .option("--seconds <n>", "how long they work on each table", flagParser(wholeNumberParser(1, 86_400)), 10)
  .option("--baseline <file>", "the bin/skein.cjs that the one client is measured on (default: this one)")
  .option("--json <file>", "also write every figure to this file")
  .action((options) => exitWith(benchInserts(options)));

program
  .command("many-files")
  .description("time a one-row commit and a one-day query on a table of simulated files, against one of 1,000")
  .option("--files <n>", "how many files", flagParser(wholeNumberParser(1001, 10_000_000)), 1_000_000)
  .option("--runs <n>", "timed runs of each statement", runCount, 50)
  .option("--keep <dir>", "make the warehouses in this folder, and keep them for the next run")
  .option("--json <file>", "also write every figure to this file")
  .action((options) => exitWith(benchManyFiles(options)));

program
  .command("partitions")
  .description("time loading partitioned tables, and a scan after a year of daily loads and corrections")
  .argument("<files>", "the Parquet data: DIR/dataset/lineitem/*.parquet")
  .option("--dataset <name>", "the folder that holds TPC-H's lineitem", "tpch_sf1")
  .option("--workers <n>", "the cluster's size", workerCount, 1)
  .option("--runs <n>", "timed runs of each load", runCount, 3)
  .option("--memory <size>", "the memory that the engine may use", "2GB")
  .option("--only <pattern>", "load, or daily", namePattern)
  .option("--json <file>", "also write every figure to this file")
  .action((files, options) => exitWith(benchPartitions(files, options)));

program
  .command("checksums")
  .description("time warm queries on warehouse tables with and without the verifying of files")
  .argument("<queries>", "a folder of .sql files, or a suite in JSON")
  .requiredOption("--files <dir>", "the Parquet data: DIR/dataset/table/*.parquet")
  .option("--dataset <name>", "the folder under --files that the queries read (default: the suite's)")
  .option("--runs <n>", "timed runs of each query, each way", runCount, 10)
  .option("--json <file>", "also write every figure to this file")
  .action((source, options) => exitWith(benchChecksums(source, options)));

const lakeCommand = (format: "delta" | "iceberg", name: string): Command =>
  program
    .command(format)
    .description(`time queries on ${name} tables against the same Parquet files alone`)
    .argument("<queries>", "a folder of .sql files, or a suite in JSON")
    .requiredOption("--files <dir>", "the Parquet data: DIR/dataset/table/*.parquet")
    .option("--dataset <name>", "the folder under --files that the queries read (default: the suite's)")
    .option("--workers <n>", "the cluster's size", workerCount, 1)
    .option("--runs <n>", "timed runs of each query, each way", runCount, 3)
    .option("--only <pattern>", "only queries whose name matches; commas mean 'or'", namePattern)
    .option("--json <file>", "also write every figure to this file")
    .action((source, options) => exitWith(benchLake(format, source, options)));

lakeCommand("delta", "Delta Lake");
lakeCommand("iceberg", "Iceberg").option(
  "--trino <url>",
  "time them against the Trino at this URL instead, whose catalog 'iceberg' may register tables",
  flagParser(parseHttpUrl),
);

program
  .command("iceberg-planning")
  .description("time a query for one day of an Iceberg table of many files against reading all its manifests")
  .option("--files <n>", "how many files the table has", flagParser(wholeNumberParser(400, 4_000_000)), 100_000)
  .option("--runs <n>", "timed runs of each query, each on a new server", runCount, 3)
  .option("--json <file>", "also write every figure to this file")
  .action((options) => exitWith(benchIcebergPlanning(options)));

program
  .command("iceberg-buckets")
  .description("measure the bytes that a join of bucketed Iceberg tables moves, against plain files")
  .argument("<files>", "the Parquet data: DIR/dataset/table/*.parquet")
  .option("--dataset <name>", "the folder that holds TPC-H's lineitem and orders", "tpch_sf1")
  .option("--workers <n>", "the cluster's size", flagParser(wholeNumberParser(2, 16)), 4)
  .option("--json <file>", "also write every figure to this file")
  .action((files, options) => exitWith(benchIcebergBuckets(files, options)));

program
  .command("deletes")
  .description("measure what small changes to TPC-H's orders write, and time its queries with 1% of the rows deleted")
  .argument("<queries>", "a folder of .sql files, or a suite in JSON")
  .requiredOption("--files <dir>", "the Parquet data: DIR/tpch_sfN/table/*.parquet")
  .option("--scale <n>", "the N of that folder", scaleFactor, 1)
  .option("--warehouse <dir>", "keep the loaded tables here for the next run")
  .option("--workers <n>", "the cluster's size", workerCount, 1)
  .option("--caching <a,b>", "the values of warehouse_caching to time", (list) => list.split(","), ["off", "eager"])
  .option("--runs <n>", "timed runs of each query, each way", runCount, 3)
  .option("--json <file>", "also write every figure to this file")
  .action((source, options) => exitWith(benchDeletes(source, options)));

program
  .command("downloads")
  .description("count the bytes that a scan of one column of TPC-H's orders downloads from S3")
  .argument("<files>", "the Parquet data: DIR/tpch_sfN/orders/*.parquet")
  .option("--scale <n>", "the N of that folder", scaleFactor, 1)
  .option("--workers <n>", "the cluster's size", workerCount, 1)
  .option("--json <file>", "also write every figure to this file")
  .action((files, options) => exitWith(benchDownloads(files, options)));

program
  .command("memory")
  .description("measure the peak memory of counting and loading files larger than it")
  .option("--megabytes <n>", "the size of each file", flagParser(wholeNumberParser(1, 1_000_000)), 2048)
  .option(
    "--memory <megabytes>",
    "the memory that the engine may use",
    flagParser(wholeNumberParser(100, 1_000_000)),
    500,
  )
  .option("--workers <n>", "the cluster's size", workerCount, 1)
  .option("--only <pattern>", "only cases whose name matches; commas mean 'or'", namePattern)
  .option("--json <file>", "also write every figure to this file")
  .action((options) => exitWith(benchMemory(options)));

program
  .command("csv")
  .description("time scans of a CSV file against DuckDB's read_csv")
  .argument("<files>", "the Parquet data that the file is made from: DIR/dataset/lineitem/*.parquet")
  .option("--dataset <name>", "the folder that holds TPC-H's lineitem", "tpch_sf1")
  .option("--workers <n>", "the cluster's size", workerCount, 1)
  .option("--runs <n>", "timed runs of each scan", runCount, 5)
  .option("--json <file>", "also write every figure to this file")
  .action((files, options) => exitWith(benchCsv(files, options)));

program
  .command("size")
  .description("time very large statements at half and at full size")
  .option("--workers <n,n>", "the clusters to time", workerCounts, [1, 3])
  .option("--runs <n>", "timed runs of each statement", runCount, 3)
  .option("--only <pattern>", "only statements whose name matches; commas mean 'or'", namePattern)
  .option("--json <file>", "also write every figure to this file")
  .action((options) => exitWith(benchSize(options)));

program
  .command("isolation")
  .description("time /health and a lookup beside oversized and runaway statements")
  .option("--workers <n,n>", "the clusters to time", workerCounts, [1, 3])
  .option("--only <pattern>", "only statements whose name matches; commas mean 'or'", namePattern)
  .option("--json <file>", "also write every figure to this file")
  .action((options) => exitWith(benchIsolation(options)));

program
  .command("advisor")
  .description("measure the bytes that TPC-H or TPC-DS moves, and its time, under AWS's keys and the advised design")
  .argument("<queries>", "a folder of .sql files, or a suite in JSON")
  .requiredOption("--files <dir>", "the Parquet data: DIR/dataset/table/*.parquet")
  .option("--dataset <name>", "the folder under --files that the queries read (default: the suite's)")
  .option("--workers <n>", "the cluster's size", flagParser(wholeNumberParser(2, 64)), 4)
  .option("--memory <size>", "the cluster's memory")
  .addOption(
    new Option("--designs <names...>", "what to compare with AWS's keys").choices(DESIGNS).default(["advised"]),
  )
  .option("--runs <n>", "timed runs of each query, after the first", flagParser(wholeNumberParser(0, 100)), 3)
  .option("--json <file>", "also write every figure to this file")
  .action((suite, options) => exitWith(benchAdvisor(suite, options)));

program
  .command("learning")
  .description("run a workload once, and compare the advisor's predictions with what later runs move")
  .argument("<queries>", "a folder of .sql files, or a suite in JSON")
  .option("--files <dir>", "the Parquet data of a suite: DIR/dataset/table/*.parquet")
  .option("--setup <file>", "SQL that makes further tables")
  .option("--writes <file>", "statements that end each run, and leave the tables' rows as they found them")
  .option("--workers <n>", "the cluster's size", flagParser(wholeNumberParser(2, 64)), 4)
  .option("--apply", "also apply the advice, and compare its promise with a run")
  .option("--plans", "also compare the processor time of plans with and without observed sizes")
  .option("--json <file>", "also write every figure to this file")
  .action((suite, options) => exitWith(benchLearning(suite, options)));

program
  .command("advisor-reading")
  .description("measure the bytes that queries with filters of time read, before and after the advice")
  .argument("<files>", "the Parquet data: DIR/dataset/events/*.parquet, and users")
  .option("--dataset <name>", "the folder that holds the events", "events")
  .option("--shuffled", "load the events in no order of time")
  .option("--workers <n>", "the cluster's size", flagParser(wholeNumberParser(2, 64)), 4)
  .option("--memory <size>", "the cluster's memory")
  .option("--json <file>", "also write every figure to this file")
  .action((files, options) => exitWith(benchAdvisorReading({ ...options, files })));

program
  .command("fetch")
  .description("time clients that fetch many rows, against Trino and PostgreSQL on their own protocols")
  .argument("<files>", "the Parquet data: DIR/dataset/lineitem/*.parquet")
  .option("--dataset <name>", "the folder that holds TPC-H's lineitem", "tpch_sf1")
  .option("--rows <n>", "how many rows to fetch", flagParser(wholeNumberParser(1, 100_000_000)), 1_000_000)
  .option("--workers <n>", "the cluster's size", workerCount, 1)
  .option("--runs <n>", "timed runs of each fetch", runCount, 3)
  .option("--trino <url>", "also time the Trino at this URL", flagParser(parseHttpUrl))
  .option("--trino-catalog <name>", "the catalog where Trino has the data set", "files")
  .option("--postgres <url>", "also time this PostgreSQL database, which gets a table for the while")
  .option("--psql <program>", "also fetch with this psql")
  .option("--json <file>", "also write every figure to this file")
  .action((files, options) => exitWith(benchFetch(files, options)));

program
  .command("soak")
  .description("keep many clients busy, and check that memory, open files and disk return to their level")
  .option("--clients <n>", "how many clients", flagParser(wholeNumberParser(1, 1000)), 50)
  .option("--seconds <n>", "how long they work", flagParser(wholeNumberParser(1, 86_400)), 600)
  .option("--think <ms>", "a client's average pause between statements", flagParser(wholeNumberParser(0, 60_000)), 1000)
  .option("--workers <n>", "the cluster's size", workerCount, 3)
  .option("--json <file>", "also write every figure to this file")
  .action((options) => exitWith(benchSoak(options)));

program
  .command("postgresql")
  .description("time reading TPC-H's lineitem from PostgreSQL against psql's COPY, and watch the memory")
  .argument("<url>", "a database in which the table skein_bench_SCALE may be made, and kept for the next run")
  .option("--scale <schema>", "the schema of the catalog tpch that fills it", "sf1")
  .option("--runs <n>", "timed runs of each read", runCount, 3)
  .option("--json <file>", "also write every figure to this file")
  .action((url, options) => exitWith(benchPostgresql(url, options)));

program.parseAsync().catch((error: Error) => {
  console.error(`Error: ${error.message}`);
  process.exitCode = 1;
});
