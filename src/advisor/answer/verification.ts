/** A promise beside what was measured since, as `skein advise --verify --output-format json` prints it. */

/** Bytes are for one run. */
export interface VerifiedQuery {
  readonly line: number | null;
  readonly sql: string;
  readonly weight: number;
  readonly bytesBefore: number;
  readonly bytesPromised: number;
  /** How often it has run since the advice was applied. */
  readonly runs: number;
  /** The mean of those runs; null if there are none. */
  readonly bytesMeasured: number | null;
}

export interface Verification {
  /** In ISO 8601. */
  readonly appliedAt: string;
  readonly nodes: number;
  readonly notes: readonly string[];
  readonly queries: readonly VerifiedQuery[];
  /** How many of those have not run yet. */
  readonly notRun: number;
  /** These three are for the statements that have run, with their weights; null if none has. */
  readonly bytesBefore: number | null;
  readonly bytesPromised: number | null;
  readonly bytesMeasured: number | null;
}
