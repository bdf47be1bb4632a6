/**
 * The distribution advisor.
 *
 * 1. `workload/` analyzes each statement once, and finds the joins, groupings and filters on each table's columns.
 * 2. `keys/` picks the keys that those suggest, and measures them on the data.
 * 3. `scoring/` plans the statements against candidate layouts with the real optimizer, and searches for the cheapest.
 * 4. `answer/` explains the result, and writes its statements.
 */

import type { AdviseDistribution } from "../sql/syntax/advice.ts";
import type { Advice, QueryAdvice, Spread, TableAdvice } from "./answer/advice.ts";
import { isKept, statementGroups } from "./answer/groups.ts";
import { reasonsFor, runnerUpFor } from "./answer/reasons.ts";
import { yieldToEventLoop } from "./event-loop.ts";
import { formatWhole, sum } from "./figures.ts";
import type { AdvisorHost } from "./host.ts";
import { type AdviceScope, resolveScope } from "./inputs.ts";
import { clauseOf } from "./layout.ts";
import { bestChoice } from "./scoring/best-choice.ts";
import { buildModel, bytesMoved, layoutsOf, type Model, optionAt } from "./scoring/model.ts";
import type { LayoutOption } from "./scoring/options.ts";
import type { Choice } from "./scoring/search.ts";
import { skewOf } from "./skew.ts";
import { describeLayout } from "./target-engines.ts";
import { shapeIdOf } from "./workload/entries.ts";

/** One worker exchanges nothing, so its advice is for a cluster of this many nodes. */
const NODES_FOR_ONE_WORKER = 4;
const MAX_SQL_CHARACTERS = 200;

export const nodeCountOf = (asked: number | undefined, { context }: AdvisorHost): number =>
  asked ?? (context.partitions > 1 ? context.partitions : NODES_FOR_ONE_WORKER);

export async function prepareModel(
  statement: AdviseDistribution,
  host: AdvisorHost,
): Promise<AdviceScope & { model: Model }> {
  const { replicationBudget: budget, dialect = "skein" } = statement;
  const cluster = {
    ...host.planning,
    settings: host.settings,
    workers: nodeCountOf(statement.nodes, host),
    isLocal: false,
  };
  const scope = await resolveScope(statement, host, cluster);
  const model = await buildModel(scope.advised, scope.inputs, cluster, {
    budget,
    isForSkein: dialect === "skein",
  });
  return { ...scope, model };
}

function spreadOf({ candidate }: LayoutOption): Spread | null {
  const measurement = candidate?.measurement;
  return measurement ? { skew: skewOf(measurement.rowsPerNode), rowsPerNode: measurement.rowsPerNode } : null;
}

async function adviceOnTables(model: Model, choice: Choice): Promise<TableAdvice[]> {
  const advice: TableAdvice[] = [];
  for (const [position, { table, canKeep }] of model.tables.entries()) {
    await yieldToEventLoop(model.inputs.host, `explaining table ${position + 1} of ${model.tables.length}`);
    const option = optionAt(model, choice, position);
    advice.push({
      table: table.id,
      distribution: describeLayout(option.layout, model.inputs),
      current: canKeep ? clauseOf(table.present) : null,
      keep: isKept(model, choice, position),
      reasons: reasonsFor(model, choice, position),
      runnerUp: await runnerUpFor(model, choice, position),
      rows: Math.round(table.statistics.rows),
      bytes: Math.round(table.bytes),
      before: spreadOf(optionAt(model, model.current, position)),
      after: spreadOf(option),
      sortKey: { current: [], advised: [], reasons: [] },
      partitioning: { current: [], advised: [], reasons: [] },
      layouts: [],
    });
  }
  return advice;
}

function adviceOnQueries(model: Model, choice: Choice): QueryAdvice[] {
  const advice = model.estimators.map((estimator) => {
    const { at, sql, prepared, weight } = estimator.query;
    const bytes = (under: Choice): number => Math.round(estimator.traffic(layoutsOf(model, under)).bytes);
    const text = [...(prepared ?? sql).replace(/\s+/g, " ").slice(0, 2 * MAX_SQL_CHARACTERS)].slice(
      0,
      MAX_SQL_CHARACTERS,
    );
    return {
      line: at?.line ?? null,
      sql: text.join(""),
      shape: shapeIdOf(estimator.query),
      weight,
      bytesBefore: bytes(model.current),
      bytesAfter: bytes(choice),
      bytesReadBefore: 0,
      bytesReadAfter: 0,
    };
  });
  return advice.sort((a, b) => (a.line ?? 0) - (b.line ?? 0));
}

function notesOn(statement: AdviseDistribution, { inputs, source, advised }: AdviceScope, isExact: boolean): string[] {
  const { queries, dialect, host, nodes } = inputs;
  const runs = `${formatWhole(sum(queries.map(({ weight }) => weight)))}, of which ${formatWhole(queries.length)} distinct`;
  const sources = {
    none: "There is no workload on these tables, so this advice is from the data alone.",
    history: `Statements from the query history: ${runs}.`,
    script: `Statements in the workload: ${runs}.`,
  };
  const notes: [boolean, string][] = [
    [true, sources[source]],
    [
      statement.nodes === undefined && host.context.partitions === 1,
      `There is one worker, so the advice is for ${nodes} nodes.`,
    ],
    [
      !isExact && queries.length > 0,
      "There are too many layouts to try them all. This is the best that a local search found.",
    ],
    [
      dialect.engine !== "Skein",
      `Skew was simulated with Skein's hash, and bytes with Skein's optimizer. ${dialect.engine} will place each value elsewhere.`,
    ],
    [
      advised.some(({ isManaged }) => !isManaged),
      "Tables outside the warehouse have no layout that Skein knows, so 'before' takes them as random.",
    ],
  ];
  return notes.flatMap(([applies, note]) => (applies ? [note] : []));
}

export async function advise(statement: AdviseDistribution, host: AdvisorHost): Promise<Advice> {
  const { model, ...scope } = await prepareModel(statement, host);
  const { choice, isExact } = await bestChoice(model);
  const tables = await adviceOnTables(model, choice);
  host.report("grouping the statements");
  const groups = await statementGroups(model, choice);
  const replicated = model.tables.filter(
    (_, position) => optionAt(model, choice, position).layout.kind === "replicated",
  );
  return {
    nodes: model.inputs.nodes,
    dialect: statement.dialect ?? "skein",
    workload: scope.source,
    notes: [...notesOn(statement, scope, isExact), ...scope.omissions],
    skipped: scope.skips,
    skippedShare: scope.skippedShare,
    tables,
    queries: adviceOnQueries(model, choice),
    groups,
    statements: groups.flatMap(({ statements }) => statements),
    bytesBefore: Math.round(bytesMoved(model, model.current)),
    bytesAfter: Math.round(bytesMoved(model, choice)),
    bytesReadBefore: 0,
    bytesReadAfter: 0,
    storageBytes: 0,
    storageBudget: 0,
    replicatedBytes: Math.round(sum(replicated.map(({ table }) => table.bytes))),
    replicationBudget: Math.round(model.problem.budget),
  };
}
