/** Loads rows through COPY FROM STDIN on two workers, and tells how much of the CPU time is the coordinator's. Linux only. */
import { readFileSync } from "node:fs";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import pg from "pg";
import { from } from "pg-copy-streams";
import { present } from "../src/types/errors.ts";
import { measureTime, printTable, saveJson } from "./report.ts";
import { cpuSecondsOf, SKEIN_COMMAND, startNodeProcess } from "./server-process.ts";

export interface CopyInOptions {
  readonly rows: number;
  /** The `bin/skein.cjs` of another release, to measure too. */
  readonly baseline?: string;
  readonly json?: string;
}

const ROWS_PER_MESSAGE = 1000;

function* messages(rows: number): Generator<string> {
  const lineOf = (id: number): string =>
    `${id},"name, ${id}",${id % 1000}.25,2024-03-${10 + (id % 20)},a plain remark\n`;
  for (let first = 0; first < rows; first += ROWS_PER_MESSAGE) {
    yield Array.from({ length: Math.min(ROWS_PER_MESSAGE, rows - first) }, (_, offset) => lineOf(first + offset)).join(
      "",
    );
  }
}

async function measure(program: string, rows: number): Promise<Record<"seconds" | "coordinator" | "workers", number>> {
  const server = await startNodeProcess(["server", "--workers", "2", "--pg-port", "0"], {}, program);
  const client = new pg.Client(present(server.postgresUrl).replace("//", "//bench@"));
  try {
    await client.connect();
    await client.query("CREATE TABLE t (id bigint, name text, amount numeric(12, 2), day date, remark text)");
    const { pid } = server.process;
    const children = readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").match(/\d+/g) ?? [];
    const ofWorkers = (): number => cpuSecondsOf(children);
    const before = { coordinator: cpuSecondsOf([pid]), workers: ofWorkers() };
    const { milliseconds } = await measureTime(() =>
      pipeline(Readable.from(messages(rows)), client.query(from("COPY t FROM STDIN CSV"))),
    );
    const spent = { coordinator: cpuSecondsOf([pid]) - before.coordinator, workers: ofWorkers() - before.workers };
    const [loaded] = (await client.query("SELECT sum(id) AS ids FROM t WHERE name = 'name, ' || id")).rows;
    if (Number(loaded.ids) !== (rows * (rows - 1)) / 2) throw new Error("The table has other rows than were sent");
    return { seconds: milliseconds / 1000, ...spent };
  } finally {
    await client.end();
    await server.stop();
  }
}

export async function benchCopyIn({ rows, baseline, json }: CopyInOptions): Promise<number> {
  const figures = [{ program: "this", ...(await measure(SKEIN_COMMAND, rows)) }];
  if (baseline) figures.push({ program: "baseline", ...(await measure(baseline, rows)) });
  printTable(
    ["program", "seconds", "coordinator, CPU s", "workers, CPU s"],
    figures.map(({ program, seconds, coordinator, workers }) => [
      program,
      ...[seconds, coordinator, workers].map((each) => each.toFixed(2)),
    ]),
  );
  saveJson(json, figures);
  return 0;
}
