import type { Settings } from "../config/session-properties.ts";
import type { Planning } from "../optimizer/planning.ts";
import type { QueryPlan } from "../plan/nodes.ts";
import type { Catalogs } from "../spi/catalog.ts";
import type { StatementContext } from "../spi/connector.ts";
import type { Json } from "../types/json.ts";
import type { HistoryEntry } from "./workload/entries.ts";

/** What the advisor needs from the statement that it runs in. */
export interface AdvisorHost {
  readonly catalogs: Catalogs;
  readonly context: StatementContext;
  readonly settings: Settings;
  /** What the optimizer is given for the statement's own plans. The observed sizes are loaded. */
  readonly planning: Pick<Planning, "observedSizes" | "timeZone" | "isRereadable">;
  /** Runs a plan that has a small result. */
  rows(plan: QueryPlan): Promise<Json[][]>;
  /** The statements that have run, oldest first. */
  history(): Promise<readonly HistoryEntry[]>;
  /** The promises of applied advice, one to a line and oldest first. */
  readonly promises: { read(): Promise<readonly string[]>; append(lines: readonly string[]): Promise<void> };
  /** Tells the user what is being done. */
  report(activity: string): void;
}
