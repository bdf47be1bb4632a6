/** Measures an expression's CPU time for each row, with the scan and without planning. */

import type { Kernel } from "../../src/kernel/kernel.ts";
import type { InputColumn, TimedCall } from "./calls.ts";
import { drawsSql, ownValue, skeinValue } from "./values.ts";

export const SLOW_NS = 1000;
const SHORT_RUN_NS = 6e6;
const GROUP_ROWS = 1000;

/** By how much a time may be off, and the time to plan that is taken from it. */
const RUN_NOISE = 0.1;
const PLANNING_NOISE = 0.4;

/** Noise only adds time, so the quickest run counts, less the quickest run on one row. */
export class Timing {
  readonly sql: string;
  private readonly rows: number;
  private readonly time: (rows: number) => Promise<number>;
  private whole = Infinity;
  private planning = Infinity;

  constructor(sql: string, rows: number, time: (rows: number) => Promise<number>) {
    this.sql = sql;
    this.rows = rows;
    this.time = time;
  }

  get nanosPerRow(): number {
    return Math.max(1, (this.whole - this.planning) / this.rows);
  }

  get least(): number {
    return Math.max(1, this.nanosPerRow - this.noise);
  }

  get most(): number {
    return this.nanosPerRow + this.noise;
  }

  /** Whether more rows would make it much surer. */
  get needsRows(): boolean {
    return this.noise > 2 * RUN_NOISE * this.nanosPerRow;
  }

  private get noise(): number {
    return RUN_NOISE * this.nanosPerRow + (PLANNING_NOISE * this.planning) / this.rows;
  }

  /** A short run is made twice. */
  async repeat(): Promise<void> {
    for (let run = 0; run === 0 || (run < 2 && this.whole < SHORT_RUN_NS); run++) {
      this.planning = Math.min(this.planning, await this.time(1));
      this.whole = Math.min(this.whole, await this.time(this.rows));
    }
  }
}

/** Each column is a table of its own, made when it is first needed. A call reads them side by side. */
export class Timer {
  private readonly kernel: Kernel;
  private readonly rows: number;
  private readonly made = new Set<string>();
  private readonly known = new Map<string, Timing>();

  constructor(kernel: Kernel, rows: number) {
    this.kernel = kernel;
    this.rows = rows;
  }

  private async prepare(columns: readonly InputColumn[]): Promise<void> {
    for (const { name, source, type } of columns) {
      if (this.made.has(name)) continue;
      const own = `${name}_own`;
      await this.kernel.run(`CREATE TABLE ${this.tableOf(name)} AS SELECT ${skeinValue(own, type)} AS ${name}, ${own}
        FROM (SELECT ${ownValue(source, type)} AS ${own} FROM (${drawsSql(this.rows)}))`);
      this.made.add(name);
    }
  }

  /** A call that is slow on a tenth of the rows is spared the rest. */
  async start(call: TimedCall, sql: string): Promise<Timing> {
    const known = this.known.get(sql);
    if (known) return known;
    await this.prepare(call.columns);
    const tenth = Math.ceil(this.rows / 10);
    // This run also lets JavaScript be compiled.
    const seemsSlow = (await this.cpuNanos(this.statement(call, sql, tenth))) > SLOW_NS * tenth;
    const sample = seemsSlow ? await this.timed(call, sql, tenth) : undefined;
    const timing = sample && sample.least > SLOW_NS ? sample : await this.timed(call, sql, this.rows);
    this.known.set(sql, timing);
    return timing;
  }

  private async timed(call: TimedCall, sql: string, rows: number): Promise<Timing> {
    const timing = new Timing(sql, rows, (count) => this.cpuNanos(this.statement(call, sql, count)));
    await timing.repeat();
    return timing;
  }

  private statement({ kind, columns }: TimedCall, sql: string, rows: number): string {
    const tables = [...new Set(columns.map(({ name }) => this.tableOf(name)))].join(" POSITIONAL JOIN ");
    const input = `SELECT *, row_number() OVER () AS i FROM ${tables || `range(${this.rows})`} LIMIT ${rows}`;
    const grouping = kind === "aggregate" ? ` GROUP BY i % ${Math.ceil(rows / GROUP_ROWS)}` : "";
    return `SELECT max(hash(result)) FROM (SELECT ${sql} AS result FROM (${input})${grouping})`;
  }

  private tableOf(column: string): string {
    return `${column}_${this.rows}`;
  }

  private async cpuNanos(sql: string): Promise<number> {
    const before = process.cpuUsage();
    await this.kernel.run(sql);
    const { user, system } = process.cpuUsage(before);
    return (user + system) * 1000;
  }
}
