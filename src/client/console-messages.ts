/** What the console's routes tell its page. */
import type { QueryState, StageRecord } from "../types/query-records.ts";

export { LOOKUP_SOURCE } from "../types/query-records.ts";

export interface Identity {
  readonly user: string;
  /** Otherwise the server has no login, and `user` is only a suggestion. */
  readonly isSignedIn: boolean;
}

export interface QueryDetail {
  readonly sql: string;
  readonly state: QueryState;
  readonly error: string | undefined;
  /** By the coordinator's clock, as are the other times. */
  readonly now: number;
  readonly createdAt: number;
  readonly endedAt: number | undefined;
  readonly planningMs: number;
  /** Absent, as the stages are, if the query hides its sizes. */
  readonly exchangedBytes: number | undefined;
  readonly stages: readonly StageRecord[];
  readonly hasMoreStages: boolean;
}
