/** Analyzes one statement of a workload: what it reads, and what it writes. Each write in its WITH is a part of its own. */

import { type Analysis, analyzeQuery, beginAnalysis } from "../../analyzer/analysis.ts";
import type { TableName } from "../../analyzer/names.ts";
import type { RelationPlan, Scope } from "../../analyzer/scope.ts";
import { returnedRelation } from "../../analyzer/writes/change-list.ts";
import { planChanges } from "../../analyzer/writes/changes.ts";
import { respellColumns } from "../../analyzer/writes/column-spelling.ts";
import { runStep } from "../../config/planning-budget.ts";
import type { QueryPlan } from "../../plan/nodes.ts";
import { mapTrees, transformUp } from "../../plan/traversal.ts";
import type { TableDefinition } from "../../spi/writes.ts";
import { isWrite, writesInWith } from "../../sql/statement-traits.ts";
import type { PostgresStatement } from "../../sql/syntax/postgres-commands.ts";
import type { NamedQuery } from "../../sql/syntax/queries.ts";
import type { Write } from "../../sql/syntax/statements.ts";
import { present, SkeinError } from "../../types/errors.ts";
import type { AdvisorHost } from "../host.ts";
import type { Key } from "../layout.ts";
import { findTable, tableId, wholeOf } from "../tables.ts";
import { statementOf, type WorkloadEntry } from "./entries.ts";
import { type StatementAccess, statementAccessOf, type WriteSyntax } from "./statement-access.ts";
import { changedColumns, planWrite, withNewTable } from "./write-plans.ts";

export interface StatementPart {
  /** Absent for an INSERT of constants, and for a COPY into a table. */
  readonly plan?: QueryPlan;
  readonly write?: Omit<WriteSyntax, "table"> & { readonly table: string; readonly name: TableName };
  /** For a write to the warehouse: what it runs in place of `plan`, if the table has this key. */
  readonly planFor?: (key: Key) => QueryPlan;
}

/** A declared partition has the design of its table, so reading it counts as reading that. */
function onWholeTables(plan: QueryPlan, { tables }: Analysis): QueryPlan {
  const wholes = new Map(tables.loaded.map((table) => [tableId(table), wholeOf(table)]));
  return mapTrees(plan, (tree) =>
    transformUp(tree, (node) => {
      const whole = node.kind === "scan" && wholes.get(tableId(node.table));
      return whole && whole.name !== node.table.name ? { ...node, table: { ...node.table, ...whole } } : node;
    }),
  );
}

/** Undefined outside the warehouse. */
async function describeWrite(
  statement: Write,
  host: AdvisorHost,
  { tables, environment }: Analysis,
): Promise<{ spelled: Write; definition: TableDefinition } | undefined> {
  const table = tables.describe(statement.table.name, environment);
  const definition = await host.catalogs.get(table.catalog)?.manager?.describe(host.context, table);
  const describe = async (name: Write["table"]["name"]) => tables.describe(name, environment);
  return definition && { definition, spelled: await respellColumns(statement, environment.dialect, describe) };
}

async function analyzePart(
  statement: PostgresStatement,
  { query, write }: StatementAccess,
  host: AdvisorHost,
  analysis: Analysis,
): Promise<StatementPart> {
  const { signal } = host.context;
  const read = query && (await runStep(() => analyzeQuery(query, { ...analysis, shared: new Map() }), signal));
  const plan = read && onWholeTables(read, analysis);
  if (plan && statement.kind === "createTableAs") return { plan: withNewTable(plan, statement) };
  if (!write) return { plan };
  const name = wholeOf(await findTable(host, write.table));
  const written = { ...write, name, table: tableId(name) };
  // One task writes a list of constants, and nothing is exchanged for it.
  const readsTables = isWrite(statement) && (plan || (statement.kind === "insert" && statement.onConflict));
  const described = readsTables && (await describeWrite(statement, host, analysis));
  if (!described) return { plan, write: written };
  const { spelled, definition } = described;
  // What is wrong with the values that it writes shows only here.
  const updatedColumns = await runStep(() => changedColumns(spelled, definition, analysis), signal);
  return {
    plan,
    write: { ...written, updatedColumns },
    planFor: (key) => onWholeTables(planWrite(spelled, definition, key, analysis), analysis),
  };
}

/** `host` has the entry's names and dialect. A statement whose cost does not depend on any layout has no parts. */
export async function analyzeParts(entry: WorkloadEntry, host: AdvisorHost): Promise<StatementPart[]> {
  const { statement, parameters } = await statementOf(entry);
  const access = statementAccessOf(statement, entry.copiedRows);
  if (!access) return [];
  const written = new Map<NamedQuery, (scope: Scope) => RelationPlan>();
  const begun = await beginAnalysis(statement, host.catalogs, host.context, host.settings, parameters);
  const analysis = { ...begun, written };
  const parts: StatementPart[] = [];
  for (const { named, write } of writesInWith(statement)) {
    parts.push(await analyzePart(write, present(statementAccessOf(write)), host, analysis));
    const described = await describeWrite(present(named.write), host, analysis);
    if (!described)
      throw new SkeinError("NOT_SUPPORTED", "The advisor plans a write in WITH only in the warehouse", write.at);
    const { spelled, definition } = described;
    written.set(named, (scope) => returnedRelation(planChanges(spelled, { definition, distributionKey: [] }, scope)));
  }
  return [await analyzePart(statement, access, host, analysis), ...parts];
}
