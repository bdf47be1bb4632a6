/** The advisor's answer, as `--output-format json` prints it. Bytes are predictions of `exchanged_bytes`. */
import type { DialectName } from "../../sql/syntax/advice.ts";
import type { Skipped } from "../workload/entries.ts";

export interface Spread {
  readonly skew: number;
  readonly rowsPerNode: readonly number[];
}

export interface TableAdvice {
  readonly table: string;
  /** A clause, such as `DISTRIBUTED BY (id)`. */
  readonly distribution: string;
  /** Null unless the table is in the warehouse, and the advice is for Skein. */
  readonly current: string | null;
  readonly keep: boolean;
  readonly reasons: readonly string[];
  readonly runnerUp: { readonly distribution: string; readonly reason: string } | null;
  readonly rows: number;
  /** Uncompressed. */
  readonly bytes: number;
  /** Null unless the layout is a hash. */
  readonly before: Spread | null;
  readonly after: Spread | null;
}

/** For one run of the statement. */
export interface QueryAdvice {
  readonly line: number | null;
  readonly sql: string;
  readonly weight: number;
  readonly bytesBefore: number;
  readonly bytesAfter: number;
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
  readonly tables: readonly TableAdvice[];
  readonly queries: readonly QueryAdvice[];
  /** The changes in one group help only if all are applied. */
  readonly groups: readonly StatementGroup[];
  readonly statements: readonly string[];
  /** For the whole workload, with its weights. */
  readonly bytesBefore: number;
  readonly bytesAfter: number;
  readonly replicatedBytes: number;
  readonly replicationBudget: number;
}
