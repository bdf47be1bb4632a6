/** Analyzes and rewrites each statement of a workload, once. */

import { beginAnalysis } from "../../analyzer/analysis.ts";
import type { TableName } from "../../analyzer/names.ts";
import { rewritePlan } from "../../optimizer/optimizer.ts";
import type { Planning } from "../../optimizer/planning.ts";
import { MIRRORED } from "../../plan/constraint.ts";
import { newColumn, readsNoColumn } from "../../plan/expression.ts";
import { isVolatile } from "../../plan/expression-traits.ts";
import { ONE_ROW, project } from "../../plan/node-builders.ts";
import type { QueryPlan } from "../../plan/nodes.ts";
import { nodesOf, treesOf } from "../../plan/traversal.ts";
import { asSkeinError } from "../../types/errors.ts";
import { yieldToEventLoop } from "../event-loop.ts";
import type { AdvisorHost } from "../host.ts";
import { wholeOf } from "../tables.ts";
import {
  groupByShape,
  type Skipped,
  statementOf,
  toSkipped,
  type WeightedEntry,
  type WorkloadEntry,
  weightOf,
} from "./entries.ts";
import { analyzeParts, type StatementPart } from "./statement-parts.ts";
import { type ScanUse, scanUses } from "./usage.ts";

export type Cluster = Omit<Planning, "estimator">;

/** A statement, or one part of it. */
export interface WorkloadQuery extends StatementPart {
  /** The same for all its parts. */
  readonly entry: WeightedEntry;
  readonly weight: number;
  readonly scans: readonly ScanUse[];
}

export interface SkippedEntry extends Skipped {
  /** Those that it names, as far as they are known. */
  readonly tables: readonly TableName[];
}

type RewrittenPart = Omit<WorkloadQuery, "entry" | "weight">;

/** Planning takes the time, so only this many different statements count: the most frequent. */
const MAX_STATEMENTS = 1000;

function hostOf(host: AdvisorHost, { catalog, schema, searchPath, dialect }: WorkloadEntry): AdvisorHost {
  const environment = { ...host.context.environment, catalog, schema, searchPath, dialect };
  return { ...host, context: { ...host.context, environment } };
}

async function tablesNamedBy(entry: WorkloadEntry, { catalogs, context, settings }: AdvisorHost): Promise<TableName[]> {
  const { statement } = await statementOf(entry);
  return (await beginAnalysis(statement, catalogs, context, settings)).tables.loaded.map(wholeOf);
}

/** A history's statement on a table that has gone since will not run again, so the advice lacks nothing for it. */
async function skip(error: unknown, entry: WeightedEntry, host: AdvisorHost): Promise<SkippedEntry> {
  const hasGone = !entry.at && ["TABLE_NOT_FOUND", "SCHEMA_NOT_FOUND"].includes(asSkeinError(error).errorName);
  const tables = await tablesNamedBy(entry, host).catch(() => []);
  return { ...toSkipped(error, hasGone ? { weight: 0 } : entry), tables };
}

function rewritePart({ plan: analyzed, write, planFor }: StatementPart, cluster: Cluster): RewrittenPart {
  const plan = analyzed && rewritePlan(analyzed, cluster);
  const scans = plan ? scanUses(plan) : [];
  return { plan, scans, write, planFor: planFor && ((key) => rewritePlan(planFor(key), cluster)) };
}

/** A filter's constant that the optimizer could not compute may be one that fails, as a cast of a bad date does. */
async function requireValidConstants(plan: QueryPlan, host: AdvisorHost): Promise<void> {
  const assignments = treesOf(plan)
    .flatMap(nodesOf)
    .flatMap((node) => (node.kind === "filter" ? node.predicates : []))
    .flatMap((predicate) => (predicate.kind === "call" && predicate.name in MIRRORED ? predicate.args : []))
    .filter((value) => value.kind !== "constant" && readsNoColumn(value) && !isVolatile(value))
    .map((value) => ({ column: newColumn("constant", value.type), value }));
  if (assignments.length === 0) return;
  const outputs = assignments.map(({ column }) => ({ name: column.name, column }));
  await host.rows({ root: project(ONE_ROW, assignments), outputs, orderBy: [], shared: new Map() });
}

/** The heaviest valid statement of a shape stands for all that are valid. One bad constant skips only its own. */
async function analyzeGroup(
  group: readonly WeightedEntry[],
  given: AdvisorHost,
  cluster: Cluster,
  skips: SkippedEntry[],
): Promise<WorkloadQuery[]> {
  let first: { entry: WeightedEntry; parts: RewrittenPart[] } | undefined;
  let weight = 0;
  for (const entry of group) {
    // The history's statements have all run, so their constants need no check.
    if (!first || (entry.at && entry.sql !== first.entry.sql)) {
      const host = hostOf(given, entry);
      await yieldToEventLoop(host);
      try {
        const analyzed = await analyzeParts(entry, host);
        if (!first) {
          const parts = analyzed.map((part) => rewritePart(part, cluster));
          for (const { plan } of parts) if (plan && entry.at) await requireValidConstants(plan, host);
          first = { entry, parts: parts.filter(({ write, scans }) => write || scans.length > 0) };
        }
      } catch (error) {
        skips.push(await skip(error, entry, host));
        continue;
      }
    }
    if (first.parts.length === 0) return [];
    weight += entry.weight;
  }
  if (!first) return [];
  const entry = { ...first.entry, weight };
  return first.parts.map((part) => ({ ...part, entry, weight }));
}

export async function analyzeWorkload(
  entries: readonly WorkloadEntry[],
  host: AdvisorHost,
  cluster: Cluster,
): Promise<{ queries: WorkloadQuery[]; skips: SkippedEntry[] }> {
  const queries: WorkloadQuery[] = [];
  const skips: SkippedEntry[] = [];
  const groups = groupByShape(entries);
  for (const [index, group] of groups.slice(0, MAX_STATEMENTS).entries()) {
    await yieldToEventLoop(host, `reading statement ${index + 1} of ${Math.min(groups.length, MAX_STATEMENTS)}`);
    queries.push(...(await analyzeGroup(group, host, cluster, skips)));
  }
  if (groups.length > MAX_STATEMENTS) {
    const reason = `Of ${groups.length} different statements, only the ${MAX_STATEMENTS} most frequent were read`;
    skips.push({ line: null, reason, weight: weightOf(groups.slice(MAX_STATEMENTS).flat()), tables: [] });
  }
  return { queries, skips };
}

/** Each statement once, however many parts it has. */
export const entriesOf = (queries: readonly WorkloadQuery[]): WeightedEntry[] => [
  ...new Set(queries.map(({ entry }) => entry)),
];

export const tablesOf = ({ scans, write }: WorkloadQuery): TableName[] => [
  ...scans.map(({ scan }) => scan.table),
  ...(write ? [write.name] : []),
];

export const scansOf = (queries: readonly WorkloadQuery[], table: string): { query: WorkloadQuery; use: ScanUse }[] =>
  queries.flatMap((query) => query.scans.flatMap((use) => (use.table === table ? [{ query, use }] : [])));
