/** The true sizes of subplans and stages that have run, by signature. It holds hashes and counts, and no values. */

import { LRUCache } from "lru-cache";
import type { Hash } from "./hashes.ts";
import type { TableState } from "./subplan.ts";

export interface Size {
  readonly rows: number;
  /** The bytes that a row has of each column in a piece, by the column's hash. */
  readonly widths?: Readonly<Record<Hash, number>>;
  /** Of a stage: the bytes that it wrote, and those that it was sent by exchanges. */
  readonly bytes?: number;
  readonly received?: number;
}

interface Observation extends Size {
  /** The `rows` and `removedRows` that each of its tables had. */
  readonly tables: readonly (readonly [number, number])[];
  /** How many lines had been added to the log before its own. */
  readonly line: number;
}

/** Where observations outlive the process. It may lose its oldest lines. */
export interface SizeLog {
  read(): Promise<readonly string[]>;
  add(line: string): void;
}

const MAX_OBSERVATIONS = 20_000;
/** One that is confirmed after this many others is logged again, before the log drops it. */
const RENEWAL_LINES = 2000;
/** An observation stands until this share of one of its tables has been added, changed or removed. */
const MAX_CHANGED_SHARE = 0.2;

/** The growth of the largest table since the observation; undefined if any table has changed too much. */
function growthSince({ tables: before }: Observation, tables: readonly TableState[]): number | undefined {
  let largest = 0;
  let growth = 1;
  for (const [index, now] of tables.entries()) {
    const [rows, removedRows] = before[index] ?? [0, 0];
    const removed = now.removedRows - removedRows;
    const added = now.rows - rows + removed;
    if (!(Math.max(Math.abs(removed), Math.abs(added)) <= rows * MAX_CHANGED_SHARE)) return undefined;
    if (rows > largest) growth = now.rows / rows;
    largest = Math.max(largest, rows);
  }
  return growth;
}

/** A line may have been cut short by a crash. */
function parseLine(line: string): [Hash, Omit<Observation, "line">] | undefined {
  try {
    const { signature, ...observation } = JSON.parse(line);
    const { rows, tables } = observation;
    return Number.isFinite(signature) && rows >= 0 && tables.every(Array.isArray)
      ? [signature, observation]
      : undefined;
  } catch {
    return undefined;
  }
}

export class ObservedSizes {
  /** Grows whenever something new is learned. */
  generation = 0;
  private readonly log: SizeLog | undefined;
  private readonly observations = new LRUCache<Hash, Observation>({
    maxSize: MAX_OBSERVATIONS,
    sizeCalculation: () => 1,
  });
  private lines = 0;
  private loading: Promise<void> | undefined;

  constructor(log?: SizeLog) {
    this.log = log;
  }

  /** Reads the log, the first time that it is called. */
  load(): Promise<void> {
    this.loading ??= this.readLog();
    return this.loading;
  }

  /** Scaled to the tables as they are now. */
  find(signature: Hash, tables: readonly TableState[]): Size | undefined {
    const found = this.observations.get(signature);
    const growth = found && growthSince(found, tables);
    if (!found || growth === undefined) return undefined;
    const { rows, widths, bytes, received } = found;
    return { rows: rows * growth, widths, bytes: bytes && bytes * growth, received: received && received * growth };
  }

  record(signature: Hash, tables: readonly TableState[], size: Size): void {
    const old = this.observations.get(signature);
    const known = this.find(signature, tables);
    const isNear = (figure: "rows" | "bytes" | "received"): boolean =>
      Math.abs((known?.[figure] ?? 0) - (size[figure] ?? 0)) <= (size[figure] ?? 0) / 100;
    const hasWidths = Object.keys(size.widths ?? {}).every((column) => column in (known?.widths ?? {}));
    const isConfirmed = known && hasWidths && isNear("rows") && isNear("bytes") && isNear("received");
    if (isConfirmed && old && this.lines - old.line < RENEWAL_LINES) return;
    const observation = {
      ...size,
      widths: hasWidths ? (known?.widths ?? size.widths) : size.widths,
      tables: tables.map(({ rows, removedRows }) => [rows, removedRows] as const),
    };
    this.observations.set(signature, { ...observation, line: this.lines++ });
    this.log?.add(JSON.stringify({ signature, ...observation }));
    if (!isConfirmed) this.generation++;
  }

  private async readLog(): Promise<void> {
    for (const line of (await this.log?.read()) ?? []) {
      const parsed = parseLine(line);
      if (parsed) this.observations.set(parsed[0], { ...parsed[1], line: this.lines++ });
    }
  }
}
