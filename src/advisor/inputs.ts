/** Resolves the scope of the advice: the workload, the tables, and their statistics. */

import { resolveSchemaName } from "../analyzer/name-resolution.ts";
import { catalogNamed, missingSchema, type TableName } from "../analyzer/names.ts";
import { accessOf } from "../spi/access.ts";
import type { AdviseDistribution } from "../sql/syntax/advice.ts";
import { asSkeinError, SkeinError } from "../types/errors.ts";
import type { Advice } from "./answer/advice.ts";
import { yieldToEventLoop } from "./event-loop.ts";
import { formatPercent } from "./figures.ts";
import type { AdvisorHost } from "./host.ts";
import { asPhysicalTable, findRelation, findTable, gatherFacts, type TableFacts, tableId } from "./tables.ts";
import { TARGET_ENGINES, type TargetEngine } from "./target-engines.ts";
import { entriesOfScript, type Skipped, weightOf } from "./workload/entries.ts";
import { type FactsByTable, type JoinEdge, joinGraph, withEffectiveLookups } from "./workload/join-graph.ts";
import { analyzeWorkload, type Cluster, entriesOf, tablesOf, type WorkloadQuery } from "./workload/workload.ts";

/** What key selection and scoring read. */
export interface AdvisorInputs {
  readonly host: AdvisorHost;
  readonly nodes: number;
  readonly dialect: TargetEngine;
  readonly facts: FactsByTable;
  readonly queries: readonly WorkloadQuery[];
  readonly graph: readonly JoinEdge[];
}

export interface AdviceScope {
  readonly inputs: AdvisorInputs;
  readonly advised: readonly TableFacts[];
  readonly source: Advice["workload"];
  readonly skips: readonly Skipped[];
  /** Of the workload's weight. */
  readonly skippedShare: number;
  /** What the advice leaves out. */
  readonly omissions: readonly string[];
}

const mayRead = ({ context }: AdvisorHost, { catalog, schema, name }: TableName): boolean =>
  accessOf(context).privileges(catalog, schema, name).includes("SELECT");

async function schemaTables(host: AdvisorHost, { at }: AdviseDistribution): Promise<TableName[]> {
  const { catalogs, context } = host;
  const place = await resolveSchemaName({ catalogs, context }, []).catch((error) => {
    throw asSkeinError(error).at(at);
  });
  const listing = await catalogNamed(catalogs, context, place.catalog).metadata.listTables(context, place.schema);
  if (!listing) throw await missingSchema(catalogs, context, place);
  const tables = listing.flatMap(({ name, kind }) => (kind === "table" ? [{ ...place, name }] : []));
  return tables.filter((table) => mayRead(host, table));
}

/** A session that has chosen no schema of its own gets advice on the history's tables in all the warehouse's. */
async function historyTables(
  host: AdvisorHost,
  statement: AdviseDistribution,
  used: readonly TableName[],
): Promise<TableName[]> {
  const { catalog, schema } = host.context.environment;
  if (catalog !== "warehouse" || schema !== "public") return schemaTables(host, statement);
  return [...(await schemaTables(host, statement)), ...used.filter((table) => table.catalog === catalog)];
}

/** Much of a history may be about tables that have gone. */
function summarizeSkips(skips: readonly Skipped[]): readonly Skipped[] {
  const [first, ...others] = skips.toSorted((a, b) => b.weight - a.weight);
  if (!first || others.length === 0) return skips;
  return [{ ...first, reason: `${first.reason} (and ${others.length} more)`, weight: weightOf(skips) }];
}

const MAX_NAMED_SCHEMAS = 5;

function noteOnOtherSchemas(tables: readonly TableName[]): string[] {
  const schemas = [...new Set(tables.map(({ catalog, schema }) => `${catalog}.${schema}`))].sort();
  const names =
    schemas.slice(0, MAX_NAMED_SCHEMAS).join(", ") + (schemas.length > MAX_NAMED_SCHEMAS ? " and more" : "");
  return schemas.length > 0 ? [`The history also uses tables of ${names}, which this advice leaves out.`] : [];
}

function noteOnSkips(share: number): string[] {
  if (share === 1) return ["Every statement was skipped, so this advice is not for the workload."];
  return share > 0 ? [`The skipped statements hold ${formatPercent(share)} of the workload's weight.`] : [];
}

/**
 * The tables are those that the statement names; else those of its script; else those of the history and the session's
 * schema. Only the statements that touch those tables count.
 */
export async function resolveScope(
  statement: AdviseDistribution,
  host: AdvisorHost,
  cluster: Cluster,
): Promise<AdviceScope> {
  const { workload: script, dialect = "skein", at } = statement;
  const named = await Promise.all(statement.tables.map((name) => findTable(host, name)));
  const read =
    script === undefined
      ? { entries: await host.history(), skips: [] }
      : entriesOfScript(script, host.context.environment);
  const workload = await analyzeWorkload(read.entries, host, cluster);
  const used = workload.queries.flatMap(tablesOf);
  const given = named.length > 0 || script === undefined ? named : used;
  const readable = script === undefined && named.length === 0 ? used.filter((table) => mayRead(host, table)) : [];
  const chosen = given.length > 0 ? given : await historyTables(host, statement, readable);
  const ids = new Set(chosen.map(tableId));
  const isAboutChosen = (tables: readonly TableName[]): boolean => tables.some((table) => ids.has(tableId(table)));
  const touching = workload.queries.filter((query) => isAboutChosen(tablesOf(query)));
  // The loads that filled the tables say nothing of how they will be used.
  const usesChosen = ({ scans, write }: WorkloadQuery): boolean =>
    scans.some(({ table }) => ids.has(table)) || Boolean(write?.updatedColumns.length);
  const queries = script !== undefined || touching.some(usesChosen) ? touching : [];
  const isWholeScript = script !== undefined && named.length === 0;
  const missed = workload.skips.flatMap(({ tables, ...skip }) =>
    isWholeScript || tables.length === 0 || isAboutChosen(tables) ? [skip] : [],
  );
  const skips = [...read.skips, ...missed].sort((a, b) => (a.line ?? Infinity) - (b.line ?? Infinity) || 0);

  const needed = new Map([...chosen, ...queries.flatMap(tablesOf)].map((table) => [tableId(table), table]));
  // These names are as they are stored, so their case counts.
  const environment = { ...host.context.environment, dialect: "postgresql" } as const;
  const exact = { ...host, context: { ...host.context, environment } };
  const facts = new Map<string, TableFacts>();
  for (const [id, { catalog, schema, name }] of needed) {
    await yieldToEventLoop(host, `reading statistics of table ${facts.size + 1} of ${needed.size}`);
    const table = asPhysicalTable(await findRelation(exact, { parts: [catalog, schema, name], at }));
    if (table) facts.set(id, await gatherFacts(host, table));
  }
  const advised = [...facts.values()].filter(({ id }) => ids.has(id));
  if (advised.length === 0) {
    const { catalog, schema } = host.context.environment;
    const [first] = script === undefined ? [] : skips;
    const cause = first ? `, and no statement of the workload can be used (line ${first.line}: ${first.reason})` : "";
    throw new SkeinError(
      "TABLE_NOT_FOUND",
      `There is nothing to advise on: ${catalog}.${schema} has no tables${cause}`,
    );
  }
  const inputs = {
    host,
    nodes: cluster.workers,
    dialect: TARGET_ENGINES[dialect],
    facts,
    queries: queries.map((query) => withEffectiveLookups(query, facts)),
    graph: joinGraph(queries, facts),
  };
  const source = script === undefined ? "history" : "script";
  const skippedShare = weightOf(skips) / (weightOf(skips) + weightOf(entriesOf(touching))) || 0;
  const others = readable.filter((table) => !ids.has(tableId(table)) && table.catalog !== "system");
  return {
    inputs,
    skippedShare,
    omissions: [...noteOnSkips(skippedShare), ...noteOnOtherSchemas(others)],
    advised,
    source: queries.length === 0 ? "none" : source,
    skips: script === undefined ? summarizeSkips(skips) : skips,
  };
}
