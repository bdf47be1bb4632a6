import { writeFileSync } from "node:fs";
import { cpus, totalmem } from "node:os";
import { createFormatter } from "../src/cli/output/formats.ts";
import { machineResources } from "../src/config/resources.ts";
import { PRODUCT_VERSION } from "../src/config/version.ts";

export function median(numbers: readonly number[]): number {
  const sorted = numbers.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return ((sorted[Math.floor(middle)] ?? Number.NaN) + (sorted[Math.ceil(middle)] ?? Number.NaN)) / 2;
}

export async function measureTime<T>(work: () => T | Promise<T>): Promise<{ value: T; milliseconds: number }> {
  const started = performance.now();
  const value = await work();
  return { value, milliseconds: performance.now() - started };
}

/** Every column but the first is a figure. */
export function printTable(header: readonly string[], rows: readonly (readonly string[])[]): void {
  const columns = header.map((name, index) => ({ name, type: index === 0 ? "varchar" : "double" }));
  const table = createFormatter("table", columns);
  const text = table.add(rows.map((row) => JSON.stringify(row))) + table.end();
  console.log(text.replace(/\(\d+ rows?\)\n$/, ""));
}

/** Writes the figures with what they were measured on. */
export function saveJson(file: string | undefined, figures: object): void {
  if (file === undefined) return;
  const machine = { cpu: cpus()[0]?.model, cores: machineResources().threads, memoryBytes: totalmem() };
  const context = { skein: PRODUCT_VERSION, node: process.version, machine, arguments: process.argv.slice(2) };
  writeFileSync(file, `${JSON.stringify({ ...context, ...figures }, undefined, 2)}\n`);
}
