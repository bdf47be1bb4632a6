/** Analyzes and rewrites each statement of a workload, once. */

import { analyzeQuery, beginAnalysis } from "../../analyzer/analysis.ts";
import type { TableName } from "../../analyzer/names.ts";
import { respellColumns } from "../../analyzer/writes/column-spelling.ts";
import { runStep } from "../../config/planning-budget.ts";
import { rewritePlan } from "../../optimizer/optimizer.ts";
import type { Planning } from "../../optimizer/planning.ts";
import type { QueryPlan } from "../../plan/nodes.ts";
import { isWrite } from "../../sql/statement-traits.ts";
import { asSkeinError } from "../../types/errors.ts";
import { yieldToEventLoop } from "../event-loop.ts";
import type { AdvisorHost } from "../host.ts";
import type { Key } from "../layout.ts";
import { findTable, tableId } from "../tables.ts";
import {
  groupByShape,
  type Skipped,
  statementOf,
  toSkipped,
  type WeightedEntry,
  type WorkloadEntry,
  weightOf,
} from "./entries.ts";
import { statementAccessOf, type WriteSyntax } from "./statement-access.ts";
import { type ScanUse, scanUses } from "./usage.ts";
import { planWrite, withNewTable } from "./write-plans.ts";

export type Cluster = Omit<Planning, "estimator">;

export interface WorkloadQuery extends WeightedEntry {
  /** Absent for an INSERT of constants. */
  readonly plan?: QueryPlan;
  readonly scans: readonly ScanUse[];
  readonly write?: Omit<WriteSyntax, "table"> & { readonly table: string; readonly name: TableName };
  /** For a write to the warehouse: what it runs in place of `plan`, if the table has this key. */
  readonly planFor?: (key: Key) => QueryPlan;
}

/** Planning takes the time, so only this many different statements count: the most frequent. */
const MAX_STATEMENTS = 1000;

/** Undefined for a statement whose cost does not depend on any layout. */
async function analyzeEntry(
  entry: WeightedEntry,
  host: AdvisorHost,
  cluster: Cluster,
): Promise<Pick<WorkloadQuery, "plan" | "write" | "planFor"> | undefined> {
  const { statement, parameters } = statementOf(entry);
  const access = statementAccessOf(statement);
  if (!access) return undefined;
  const { query, write } = access;
  const { catalog, schema, searchPath, dialect } = entry;
  const environment = { ...host.context.environment, catalog, schema, searchPath, dialect };
  const context = { ...host.context, environment };
  const analysis = await beginAnalysis(query ?? [], host.catalogs, context, host.settings, parameters);
  const analyzed =
    query && (await runStep(() => analyzeQuery(query, { ...analysis, shared: new Map() }), context.signal));
  if (analyzed && statement.kind === "createTableAs") return { plan: withNewTable(analyzed, statement) };
  if (!write || !isWrite(statement)) return { plan: analyzed };
  const name = await findTable({ ...host, context }, write.table);
  const described = { plan: analyzed, write: { ...write, name, table: tableId(name) } };
  // One task writes a list of constants, and nothing is exchanged for it.
  const readsTables = analyzed || (statement.kind === "insert" && statement.onConflict);
  const definition = readsTables && (await host.catalogs.get(name.catalog)?.manager?.describe(context, name));
  if (!definition) return described;
  const whole = await beginAnalysis(statement, host.catalogs, context, host.settings, parameters);
  const spelled = await respellColumns(statement, dialect, async (table) => whole.tables.describe(table, environment));
  // What is wrong with the values that it writes shows only here.
  await runStep(() => planWrite(spelled, definition, [], whole), context.signal);
  return { ...described, planFor: (key) => rewritePlan(planWrite(spelled, definition, key, whole), cluster) };
}

/** A history's statement on a table that has gone since will not run again, so the advice lacks nothing for it. */
function skip(error: unknown, entry: WeightedEntry): Skipped {
  const hasGone = !entry.at && ["TABLE_NOT_FOUND", "SCHEMA_NOT_FOUND"].includes(asSkeinError(error).errorName);
  return toSkipped(error, hasGone ? { weight: 0 } : entry);
}

/** The first valid statement of a shape stands for all that are valid. One bad constant skips only its own. */
async function analyzeGroup(
  group: readonly WeightedEntry[],
  host: AdvisorHost,
  cluster: Cluster,
  skips: Skipped[],
): Promise<WorkloadQuery | undefined> {
  let first: WorkloadQuery | undefined;
  let weight = 0;
  for (const entry of group) {
    // The history's statements have all run, so their constants need no check.
    if (!first || (entry.at && entry.sql !== first.sql)) {
      await yieldToEventLoop(host);
      try {
        const analyzed = await analyzeEntry(entry, host, cluster);
        if (!analyzed) return undefined;
        if (!first) {
          const plan = analyzed.plan && rewritePlan(analyzed.plan, cluster);
          first = { ...entry, ...analyzed, plan, scans: plan ? scanUses(plan) : [] };
        }
      } catch (error) {
        skips.push(skip(error, entry));
        continue;
      }
    }
    weight += entry.weight;
  }
  return first && (first.write || first.scans.length > 0) ? { ...first, weight } : undefined;
}

export async function analyzeWorkload(
  entries: readonly WorkloadEntry[],
  host: AdvisorHost,
  cluster: Cluster,
): Promise<{ queries: WorkloadQuery[]; skips: Skipped[] }> {
  const queries: WorkloadQuery[] = [];
  const skips: Skipped[] = [];
  const groups = groupByShape(entries);
  for (const [index, group] of groups.slice(0, MAX_STATEMENTS).entries()) {
    await yieldToEventLoop(host, `reading statement ${index + 1} of ${Math.min(groups.length, MAX_STATEMENTS)}`);
    const query = await analyzeGroup(group, host, cluster, skips);
    if (query) queries.push(query);
  }
  if (groups.length > MAX_STATEMENTS) {
    const reason = `Of ${groups.length} different statements, only the ${MAX_STATEMENTS} most frequent were read`;
    skips.push({ line: null, reason, weight: weightOf(groups.slice(MAX_STATEMENTS).flat()) });
  }
  return { queries, skips };
}

export const tablesOf = ({ scans, write }: WorkloadQuery): TableName[] => [
  ...scans.map(({ scan }) => scan.table),
  ...(write ? [write.name] : []),
];

export const scansOf = (queries: readonly WorkloadQuery[], table: string): { query: WorkloadQuery; use: ScanUse }[] =>
  queries.flatMap((query) => query.scans.flatMap((use) => (use.table === table ? [{ query, use }] : [])));
