import type { Settings } from "../config/session-properties.ts";
import type { QueryPlan } from "../plan/nodes.ts";
import type { Catalogs } from "../spi/catalog.ts";
import type { StatementContext } from "../spi/connector.ts";
import type { Json } from "../types/json.ts";
import type { WorkloadEntry } from "./workload/entries.ts";

/** What the advisor needs from the statement that it runs in. */
export interface AdvisorHost {
  readonly catalogs: Catalogs;
  readonly context: StatementContext;
  readonly settings: Settings;
  /** Runs a plan that has a small result. */
  rows(plan: QueryPlan): Promise<Json[][]>;
  /** The statements that have run, oldest first. */
  history(): Promise<readonly WorkloadEntry[]>;
  /** Tells the user what is being done. */
  report(activity: string): void;
}
