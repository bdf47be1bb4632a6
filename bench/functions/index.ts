/** Times every function and cast beside the kernel's nearest own form, in CPU time on one thread. */

import { tmpdir } from "node:os";
import { Kernel } from "../../src/kernel/kernel.ts";
import { printTable, saveJson } from "../report.ts";
import { allCases, type FunctionCase, type TimedCall } from "./calls.ts";
import { SLOW_NS, Timer, type Timing } from "./timer.ts";

export interface FunctionsOptions {
  readonly rows: number;
  readonly only?: RegExp;
  /** The part to run, from 1, and the number of parts. */
  readonly part: readonly number[];
  readonly all?: boolean;
  readonly json?: string;
}

interface Figures {
  readonly title: string;
  /** In nanoseconds a row. */
  readonly skein: number;
  readonly kernel?: number;
  readonly sql: string;
  readonly ownForm?: string;
}

const MAX_RATIO = 3;
const MANY_ROWS = 1_000_000;
const MAX_ROUNDS = 2;
const MEMORY_BYTES = 3 * 2 ** 30;

/** Whether noise could have put the call on its side of the limit. */
const isClose = (skein: Timing, own: Timing): boolean =>
  skein.least <= MAX_RATIO * own.most && skein.most > MAX_RATIO * own.least;

async function firstAccepted(timer: Timer, call: TimedCall): Promise<Timing | undefined> {
  for (const form of call.ownForms) {
    const timing = await timer.start(call, form).catch(() => undefined);
    if (timing) return timing;
  }
  return undefined;
}

/** A close call is timed on more rows, if those are what it lacks, and then again in turns with the kernel's form. */
async function measure(timer: Timer, longTimer: Timer, { title, build }: FunctionCase): Promise<Figures> {
  const call = build();
  let skein = await timer.start(call, call.sql);
  let own = await firstAccepted(timer, call);
  if (own && isClose(skein, own)) {
    if (skein.needsRows || own.needsRows) {
      skein = await longTimer.start(call, skein.sql);
      own = await longTimer.start(call, own.sql);
    }
    for (let round = 0; round < MAX_ROUNDS && isClose(skein, own); round++) {
      await skein.repeat();
      await own.repeat();
    }
  }
  return { title, skein: skein.nanosPerRow, kernel: own?.nanosPerRow, sql: call.sql, ownForm: own?.sql };
}

const isNear = ({ skein, kernel }: Figures): boolean => kernel !== undefined && skein <= MAX_RATIO * kernel;

/** Gives the exit code: 1 if a call failed. */
export async function benchFunctions({ rows, only, part, all, json }: FunctionsOptions): Promise<number> {
  const [number = 1, parts = 1] = part;
  const cases = allCases()
    .filter(({ title }) => only?.test(title) ?? true)
    .filter((_, index, { length }) => Math.floor((index * parts) / length) === number - 1);
  const kernel = await Kernel.open({ threads: 1, memoryBytes: MEMORY_BYTES, folders: [], spillFolder: tmpdir() });
  const timer = new Timer(kernel, rows);
  const longTimer = rows < MANY_ROWS ? new Timer(kernel, MANY_ROWS) : timer;
  const figures: Figures[] = [];
  for (const each of cases) {
    try {
      figures.push(await measure(timer, longTimer, each));
    } catch (error) {
      console.log(`${each.title} failed: ${(error as Error).message.slice(0, 200)}`);
    }
  }
  kernel.close();

  saveJson(json, { rows, figures });
  const rest = figures.filter((each) => !isNear(each));
  printTable(
    ["ns a row", "skein", "kernel", "ratio"],
    (all ? figures : rest).map(({ title, skein, kernel }) => [
      title,
      skein.toFixed(0),
      kernel?.toFixed(0) ?? "-",
      kernel ? (skein / kernel).toFixed(1) : "-",
    ]),
  );
  const paired = figures.filter(({ kernel }) => kernel !== undefined).length;
  console.log(
    `${figures.length - rest.length} of the ${paired} calls that have a kernel form are within ${MAX_RATIO}× of it.`,
  );
  console.log(
    `Of the other ${rest.length} calls, ${rest.filter(({ skein }) => skein > SLOW_NS).length} take over 1 µs a row.`,
  );
  return figures.length < cases.length ? 1 : 0;
}
