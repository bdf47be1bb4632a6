import { execFileSync } from "node:child_process";
import path from "node:path";
import { measureTime, median, printTable, saveJson } from "./report.ts";
import { SKEIN_COMMAND } from "./server-process.ts";

const KERNEL_ALONE = `require("@duckdb/node-api").DuckDBInstance.create().then((db) => db.connect()).then((c) => c.run("select 1"))`;

const COMMANDS: readonly { readonly name: string; readonly args: readonly string[] }[] = [
  { name: "node -e 0", args: ["-e", "0"] },
  { name: "DuckDB alone, select 1", args: ["-e", KERNEL_ALONE] },
  { name: "skein -e 'select 1'", args: [SKEIN_COMMAND, "-e", "select 1"] },
];

/** Times whole processes, in turns, after one round that warms the file cache. */
export async function benchStartup({ runs, json }: { runs: number; json?: string }): Promise<number> {
  const commands = COMMANDS.map((command) => ({ ...command, times: [] as number[] }));
  const cwd = path.dirname(SKEIN_COMMAND);
  for (let round = -1; round < runs; round++) {
    for (const { args, times } of commands) {
      const { milliseconds } = await measureTime(() => execFileSync(process.execPath, args, { cwd }));
      if (round >= 0) times.push(milliseconds);
    }
  }
  const bareNode = median(commands[0]?.times ?? []);
  const figures = commands.map(({ name, times }) => ({ name, ms: median(times), ratio: median(times) / bareNode }));
  printTable(
    ["command", "ms", "ratio"],
    figures.map(({ name, ms, ratio }) => [name, ms.toFixed(0), ratio.toFixed(2)]),
  );
  saveJson(json, { commands: figures });
  return 0;
}
