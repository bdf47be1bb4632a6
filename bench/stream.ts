import { execFileSync } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { cellsOf, fetchAll } from "../src/client/client.ts";
import { RemoteClient } from "../src/client/remote.ts";
import { newSession } from "../src/config/session.ts";
import { printTable, saveJson } from "./report.ts";
import { startNodeProcess } from "./server-process.ts";

export interface StreamOptions {
  readonly table: string;
  readonly files?: string;
  readonly workers: number;
  readonly pause: number;
  readonly json?: string;
}

interface Sample {
  readonly seconds: number;
  readonly rows: number;
  readonly resultMB: number;
  readonly residentMB: number;
}

const SAMPLE_INTERVAL_MS = 250;
const LINES_SHOWN = 12;

export const residentMB = (pid: number | undefined): number =>
  Number(execFileSync("ps", ["-o", "rss=", "-p", String(pid)], { encoding: "utf8" })) / 1024;

const peak = (samples: readonly Sample[]): number => Math.max(...samples.map((sample) => sample.residentMB));

/** Reads a whole table slowly, and watches the coordinator's resident memory. Gives 1 if rows are missing. */
export async function benchStream({ table, files, workers, pause, json }: StreamOptions): Promise<number> {
  const server = await startNodeProcess(["server", "--workers", String(workers), ...(files ? ["--files", files] : [])]);
  const client = new RemoteClient(new URL(server.url), newSession({ user: "bench" }));
  const samples: Sample[] = [];
  const started = performance.now();
  let rows = 0;
  let characters = 0;
  const sample = (): void => {
    const seconds = (performance.now() - started) / 1000;
    samples.push({ seconds, rows, resultMB: characters / 2 ** 20, residentMB: residentMB(server.process.pid) });
  };
  const timer = setInterval(sample, SAMPLE_INTERVAL_MS);
  let expectedRows: number;
  try {
    sample();
    for await (const page of client.execute(`SELECT * FROM ${table}`)) {
      rows += page.rows.length;
      for (const row of page.rows) characters += row.length;
      await sleep(pause);
    }
    sample();
    clearInterval(timer);
    expectedRows = Number((await fetchAll(client, `SELECT count(*) FROM ${table}`)).rows.flatMap(cellsOf)[0]);
  } finally {
    clearInterval(timer);
    await client.close().finally(server.stop);
  }

  const step = Math.ceil(samples.length / LINES_SHOWN);
  printTable(
    ["seconds", "rows read", "MB read", "coordinator MB"],
    samples
      .filter((_, index) => index % step === 0 || index === samples.length - 1)
      .map((at) => [at.seconds.toFixed(1), String(at.rows), at.resultMB.toFixed(0), at.residentMB.toFixed(0)]),
  );
  const early = peak(samples.filter((at) => at.rows <= rows / 4));
  const growth = peak(samples) / early;
  console.log(`The peak was ${peak(samples).toFixed(0)} MB, ${growth.toFixed(2)} times that of the first quarter.`);
  if (rows !== expectedRows) console.log(`Read ${rows} rows, but the table has ${expectedRows}.`);
  saveJson(json, { growth, samples });
  return rows === expectedRows ? 0 : 1;
}
