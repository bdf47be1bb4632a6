import { Command } from "commander";
import { flagParser } from "../src/cli/flags.ts";
import { wholeNumberParser } from "../src/config/option-values.ts";
import { cpuSeconds } from "./engines.ts";
import { scriptOf } from "./failures.ts";
import { type FuzzOptions, fuzz } from "./runner.ts";

const PROGRESS_EVERY = 250;

async function run(options: FuzzOptions & { readonly failures: number }): Promise<void> {
  const counts = {
    queries: 0,
    "judged by the oracle": 0,
    "with rows": 0,
    "with a second layout": 0,
    refused: 0,
    failed: 0,
  };
  const report = (): void => {
    const figures = Object.entries(counts).map(([name, count]) => `${count} ${name}`);
    console.log(`-- seed ${options.seed}: ${figures.join(", ")}; ${cpuSeconds().toFixed(0)} s of CPU time`);
  };
  for await (const { number, judge, hasRows, hasLayout, refusal, slow, failure } of fuzz(options)) {
    if (counts.queries > 0 && counts.queries % PROGRESS_EVERY === 0) report();
    counts.queries++;
    if (judge === "oracle") counts["judged by the oracle"]++;
    if (hasRows) counts["with rows"]++;
    if (hasLayout) counts["with a second layout"]++;
    if (refusal) {
      counts.refused++;
      console.log(`-- query ${number} is refused: ${refusal}`);
    }
    if (slow) console.log(`-- query ${number} took ${slow.seconds.toFixed(1)} s of CPU time:\n${slow.sql}`);
    if (!failure) continue;
    console.log(
      `-- npm run fuzz -- --seed ${options.seed} --from ${number} --queries 1${options.workers ? ` --workers ${options.workers}` : ""}${options.spread ? " --spread" : ""}${options.postgres ? " --postgres URL" : ""}\n${scriptOf(failure, options.postgres ? "postgresql" : "trino")}\n`,
    );
    process.exitCode = 1;
    if (++counts.failed === options.failures) break;
  }
  report();
}

const count = (least: number): ((text: string) => number) => flagParser(wholeNumberParser(least, 2 ** 31 - 1));

new Command("npm run fuzz --")
  .description("run random queries on several cluster shapes and on an oracle, and compare the answers")
  .option("--seed <n>", "decides the tables, the queries and their settings", count(0), 1)
  .option("--queries <n>", "how many to run", count(1), 1000)
  .option("--from <n>", "the number of the first query", count(0), 0)
  .option("--workers <n>", "the size of the larger cluster (default: 2 to 4)", flagParser(wholeNumberParser(1, 16)))
  .option("--spread", "run on the larger cluster alone, and always spread sorts and windows")
  .option("--postgres <url>", "a PostgreSQL 15 in the locale C.UTF-8, as the oracle for its dialect")
  .option("--failures <n>", "stop after this many", count(1), 5)
  .action(run)
  .parseAsync()
  .catch((error: Error) => {
    console.error(error);
    process.exitCode = 1;
  });
