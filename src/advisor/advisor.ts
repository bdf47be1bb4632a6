/**
 * The advisor, which gives tables their physical design.
 *
 * 1. `workload/` analyzes each statement once, and finds the joins, groupings and filters on each table's columns.
 * 2. `keys/` picks the keys that those suggest, and measures them on the data.
 * 3. `scoring/` plans the statements against candidate distributions with the real optimizer, and searches for the cheapest.
 * 4. `design/` adds partitions, sort keys and second layouts.
 * 5. `answer/` explains the result, and `ddl/` writes its statements.
 */

import type { AdviseDistribution } from "../sql/syntax/advice.ts";
import { groupBy } from "../types/group-by.ts";
import type { Advice, QueryAdvice, Spread, TableAdvice } from "./answer/advice.ts";
import { adviceOnCopies } from "./answer/copy-reasons.ts";
import type { Findings } from "./answer/findings.ts";
import { changeOf } from "./answer/findings.ts";
import { statementGroups } from "./answer/groups.ts";
import { findInPlaceUses } from "./answer/in-place.ts";
import { notesOn } from "./answer/notes.ts";
import { adviceOnOrder } from "./answer/order-reasons.ts";
import { reasonsFor } from "./answer/reasons.ts";
import { runnerUpFor } from "./answer/runner-up.ts";
import { adviseDesign } from "./design/advised-design.ts";
import { sizeOfCopies } from "./design/copy-sets.ts";
import { totalsOf } from "./design/design.ts";
import { defaultStorageBudget } from "./design/storage.ts";
import { yieldToEventLoop } from "./event-loop.ts";
import { sum } from "./figures.ts";
import type { AdvisorHost } from "./host.ts";
import { type AdviceScope, resolveScope } from "./inputs.ts";
import { clauseOf } from "./layout.ts";
import { buildModel, type Model, optionAt } from "./scoring/model.ts";
import type { LayoutOption } from "./scoring/options.ts";
import { skewOf } from "./skew.ts";
import { describeLayout } from "./target-engines.ts";
import { shapeIdOf, type WorkloadEntry } from "./workload/entries.ts";
import { withForeignKeyJoins } from "./workload/foreign-keys.ts";

/** One worker exchanges nothing, so its advice is for a cluster of this many nodes. */
const NODES_FOR_ONE_WORKER = 4;
const MAX_SQL_CHARACTERS = 200;

export const nodeCountOf = (asked: number | undefined, { context }: AdvisorHost): number =>
  asked ?? (context.partitions > 1 ? context.partitions : NODES_FOR_ONE_WORKER);

async function prepareModel(
  statement: AdviseDistribution,
  host: AdvisorHost,
): Promise<{ scope: AdviceScope; model: Model; storageBudget: number }> {
  const cluster = {
    ...host.planning,
    settings: host.settings,
    workers: nodeCountOf(statement.nodes, host),
    isLocal: false,
  };
  const scope = await resolveScope(statement, host, cluster);
  const advised = scope.advised.filter(({ isPart }) => !isPart);
  const inputs = scope.source === "none" ? await withForeignKeyJoins(scope.inputs, cluster) : scope.inputs;
  const { replicationBudget: budget, storageBudget = defaultStorageBudget(advised) } = statement;
  return { scope, storageBudget, model: await buildModel(advised, inputs, cluster, { budget, storageBudget }) };
}

function spreadOf({ candidate }: LayoutOption): Spread | null {
  const measurement = candidate?.measurement;
  return measurement ? { skew: skewOf(measurement.rowsPerNode), rowsPerNode: measurement.rowsPerNode } : null;
}

async function adviceOnTables(findings: Findings): Promise<TableAdvice[]> {
  const { model, choice } = findings;
  const advice: TableAdvice[] = [];
  for (const [position, { table, canKeep }] of model.tables.entries()) {
    await yieldToEventLoop(model.inputs.host, `explaining table ${position + 1} of ${model.tables.length}`);
    const option = optionAt(model, choice, position);
    const change = changeOf(findings, position);
    advice.push({
      table: table.id,
      distribution: describeLayout(option.layout, model.inputs),
      current: canKeep ? clauseOf(table.present) : null,
      keep: change.keepsLayout,
      reasons: reasonsFor(findings, position),
      runnerUp: await runnerUpFor(findings, position),
      rows: Math.round(table.statistics.rows),
      bytes: table.bytes,
      before: spreadOf(optionAt(model, model.current, position)),
      after: spreadOf(option),
      ...adviceOnOrder(findings, change),
      layouts: await adviceOnCopies(findings, change),
    });
  }
  return advice;
}

/** The tables of other catalogs are copied to the warehouse, and the statement will run there. */
function shapeAfterAdvice(entry: WorkloadEntry, { tables }: Model): string {
  const isCopied = tables.some(({ table }) => !table.isManaged && table.catalog === entry.catalog);
  return shapeIdOf(isCopied ? { ...entry, catalog: "warehouse" } : entry);
}

function adviceOnQueries({ model, before, design }: Findings): QueryAdvice[] {
  const advice = [...groupBy(model.estimators, ({ query }) => query.entry)].map(([entry, parts]) => {
    const { at, sql, prepared, weight } = entry;
    const was = totalsOf(model, before, parts);
    const is = totalsOf(model, design, parts);
    const text = [...(prepared ?? sql).replace(/\s+/g, " ").slice(0, 2 * MAX_SQL_CHARACTERS)].slice(
      0,
      MAX_SQL_CHARACTERS,
    );
    return {
      line: at?.line ?? null,
      sql: text.join(""),
      shape: shapeAfterAdvice(entry, model),
      weight,
      bytesBefore: Math.round(was.moved / weight),
      bytesAfter: Math.round(is.moved / weight),
      bytesReadBefore: Math.round(was.read / weight),
      bytesReadAfter: Math.round(is.read / weight),
    };
  });
  return advice.sort((a, b) => (a.line ?? 0) - (b.line ?? 0));
}

export async function advise(statement: AdviseDistribution, host: AdvisorHost): Promise<Advice> {
  const { scope, model, storageBudget } = await prepareModel(statement, host);
  const hasWorkload = scope.source !== "none";
  const advised = await adviseDesign(model, storageBudget, hasWorkload);
  const findings = { ...advised, hasWorkload, inPlace: await findInPlaceUses(model, advised.design) };
  const tables = await adviceOnTables(findings);
  host.report("grouping the statements");
  const groups = await statementGroups(findings);
  const was = totalsOf(model, advised.before);
  const is = totalsOf(model, advised.design);
  const copies = sizeOfCopies(model, advised.design);
  const replicated = model.tables.filter(({ table }) => advised.design.get(table.id)?.layout.kind === "replicated");
  return {
    nodes: model.inputs.nodes,
    dialect: statement.dialect ?? "skein",
    workload: scope.source,
    notes: [...notesOn(statement, scope, findings), ...scope.omissions],
    skipped: scope.skips,
    skippedShare: scope.skippedShare,
    tables,
    queries: adviceOnQueries(findings),
    groups,
    statements: groups.flatMap(({ statements }) => statements),
    bytesBefore: Math.round(was.moved),
    bytesAfter: Math.round(is.moved),
    bytesReadBefore: Math.round(was.read),
    bytesReadAfter: Math.round(is.read),
    replicatedBytes: Math.round(copies.replicated + sum(replicated.map(({ table }) => table.bytes))),
    replicationBudget: Math.round(model.problem.budget),
    storageBytes: Math.round(copies.stored),
    storageBudget: Math.round(storageBudget),
  };
}
