import type { Settings } from "../config/session-properties.ts";
import type { Fragment } from "../plan/fragment.ts";
import type { Scan } from "../plan/nodes.ts";
import type { ObservedSizes } from "./learning/observed-sizes.ts";
import type { Estimator } from "./stats/estimator.ts";

/** The inputs of the cost-based phases. */
export interface Planning {
  readonly settings: Settings;
  /** How many partitions the query runs in. */
  readonly workers: number;
  /** The coordinator is itself the only worker. */
  readonly isLocal: boolean;
  readonly estimator: Estimator;
  /** The session's. Without it, ranges of time allow for any zone. */
  readonly timeZone?: string;
  /** Whether a second scan of the table is sure to give the same rows. */
  readonly isRereadable?: (scan: Scan) => boolean;
  /** Without them, nothing is learned from earlier runs or from this one. */
  readonly observedSizes?: ObservedSizes;
  /** While the query runs: the rows in each partition of a stage that has repartitioned them. */
  readonly partitionRows?: (stage: number) => readonly number[] | undefined;
  /** While the query runs: the fragments that have been cut so far, by id. */
  readonly stages?: readonly Fragment[];
}
