/** The advisor's answer, as `--output-format json` prints it. Bytes are predictions of `exchanged_bytes`. */
import type { DialectName } from "../../sql/syntax/advice.ts";
import type { Skipped } from "../workload/entries.ts";

/** Advice that lacks most of its workload is not to be acted on. */
export const isMostlySkipped = ({ skippedShare }: Pick<Advice, "skippedShare">): boolean => skippedShare > 0.5;

export interface Spread {
  readonly skew: number;
  readonly rowsPerNode: readonly number[];
}

/** A second layout that the table has, or should get. */
export interface LayoutAdvice {
  readonly name: string;
  readonly action: "add" | "keep" | "drop";
  readonly columns: readonly string[];
  /** A clause, as for a table. */
  readonly distribution: string;
  readonly sortKey: readonly string[];
  /** What it takes of the storage budget. */
  readonly bytes: number;
  readonly reasons: readonly string[];
}

/** A table's sort key, as columns, or its partitioning, as fields such as `month(day)`. Empty is none. */
export interface OrderAdvice {
  readonly current: readonly string[];
  readonly advised: readonly string[];
  /** Empty unless it changes. */
  readonly reasons: readonly string[];
}

export interface TableAdvice {
  readonly table: string;
  /** A clause, such as `DISTRIBUTED BY (id)`. */
  readonly distribution: string;
  /** Null unless the table is in the warehouse, and the advice is for Skein. */
  readonly current: string | null;
  /** Its distribution stays. Its sort key, partitioning and second layouts may still change. */
  readonly keep: boolean;
  readonly reasons: readonly string[];
  readonly runnerUp: { readonly distribution: string; readonly reason: string } | null;
  readonly rows: number;
  /** Uncompressed. */
  readonly bytes: number;
  /** Null unless the layout is a hash. */
  readonly before: Spread | null;
  readonly after: Spread | null;
  readonly sortKey: OrderAdvice;
  readonly partitioning: OrderAdvice;
  readonly layouts: readonly LayoutAdvice[];
}

/** For one run of the statement. */
export interface QueryAdvice {
  readonly line: number | null;
  readonly sql: string;
  /** By this its later runs are found in the history. */
  readonly shape: string;
  readonly weight: number;
  readonly bytesBefore: number;
  readonly bytesAfter: number;
  /** The uncompressed bytes that its scans cannot skip. */
  readonly bytesReadBefore: number;
  readonly bytesReadAfter: number;
}

export interface StatementGroup {
  readonly tables: readonly string[];
  readonly statements: readonly string[];
}

export interface Advice {
  readonly nodes: number;
  readonly dialect: DialectName;
  readonly workload: "script" | "history" | "none";
  readonly notes: readonly string[];
  readonly skipped: readonly Skipped[];
  /** Of the workload's weight, from 0 to 1. */
  readonly skippedShare: number;
  readonly tables: readonly TableAdvice[];
  readonly queries: readonly QueryAdvice[];
  /** The changes in one group help only if all are applied. */
  readonly groups: readonly StatementGroup[];
  readonly statements: readonly string[];
  /** For the whole workload, with its weights. */
  readonly bytesBefore: number;
  readonly bytesAfter: number;
  readonly bytesReadBefore: number;
  readonly bytesReadAfter: number;
  /** Uncompressed, each replicated table or layout counted once. */
  readonly replicatedBytes: number;
  readonly replicationBudget: number;
  /** What the advised second layouts take as they are stored, and the most that they may. */
  readonly storageBytes: number;
  readonly storageBudget: number;
}
