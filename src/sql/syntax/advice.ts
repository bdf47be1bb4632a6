import type { Located, QualifiedName } from "./names.ts";

export const DIALECT_NAMES = ["skein", "greenplum", "redshift", "citus", "iceberg"] as const;

export type DialectName = (typeof DIALECT_NAMES)[number];

export type AdvisorStatement = AdviseDistribution | ShowDistribution | RecordAdvice | VerifyAdvice;

/** The cluster that the answer is for. */
export interface AdviceTarget {
  readonly nodes?: number;
  readonly dialect?: DialectName;
}

export interface AdviceOptions extends AdviceTarget {
  /** A script. Without one, the query history is the workload. */
  readonly workload?: string;
  /** Bytes. */
  readonly replicationBudget?: number;
  /** Bytes on disk, for second layouts. */
  readonly storageBudget?: number;
  readonly format?: "table" | "json";
}

export interface AdviseDistribution extends Located, AdviceOptions {
  readonly kind: "adviseDistribution";
  /** If there are none, the workload or the session's schema decides. */
  readonly tables: readonly QualifiedName[];
}

export interface ShowDistribution extends Located, AdviceTarget {
  readonly kind: "showDistribution";
  readonly table: QualifiedName;
  /** Without one, each column is shown. */
  readonly key?: Located & { readonly columns: readonly string[] };
}

/** Notes that this advice has just been applied. */
export interface RecordAdvice extends Located {
  readonly kind: "recordAdvice";
  /** As JSON. */
  readonly advice: string;
}

export interface VerifyAdvice extends Located, Pick<AdviceOptions, "format"> {
  readonly kind: "verifyAdvice";
}
