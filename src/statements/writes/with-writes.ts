/**
 * A statement with writes in its WITH. They run one after the other in a transaction, and all parts read the tables as
 * they were before the first.
 */

import { randomUUID } from "node:crypto";
import type { TableName } from "../../analyzer/names.ts";
import type { RelationPlan, Scope } from "../../analyzer/scope.ts";
import { returnedRelation } from "../../analyzer/writes/change-list.ts";
import { planChanges } from "../../analyzer/writes/changes.ts";
import { hasWritesInWith, writesInWith } from "../../sql/statement-traits.ts";
import type { Call } from "../../sql/syntax/expressions.ts";
import type { NamedQuery, Query, SampledRelation, Table } from "../../sql/syntax/queries.ts";
import type { Write } from "../../sql/syntax/statements.ts";
import { syntaxNodes } from "../../sql/syntax-nodes.ts";
import { present, SkeinError } from "../../types/errors.ts";
import type { StatementRun } from "../statement-run.ts";
import { beginModification, changeRows } from "./data-changes.ts";
import { catalogWriter, findRelation, fullName, localName, withStoredColumnNames } from "./targets.ts";
import { maintain, retryOnConflict } from "./write-rows.ts";

const VOLATILE = /^(rand(om)?|nextval|setval|(gen_random_)?uuid|clock_timestamp|timeofday|shuffle)$/;

function mayVary({ query }: NamedQuery): boolean {
  return (syntaxNodes(query) as readonly (Query | Call | SampledRelation)[]).some((node) => {
    if (node.kind === "query") return node.limit !== undefined && node.orderBy.length === 0;
    return node.kind === "call" ? VOLATILE.test(node.name) : node.kind === "sampled";
  });
}

/** Each part computes the queries that it reads, so two parts could see different rows of one that is not repeatable. */
function requireRepeatable(statement: Query | Write): void {
  const { queries } = present(statement.with);
  const namesIn = (syntax: object): string[] =>
    (syntaxNodes(syntax) as readonly Table[]).flatMap((node) =>
      node.kind === "table" ? [node.name.parts.join(".")] : [],
    );
  const parts = [...queries.flatMap(({ write }) => write ?? []), { ...statement, with: undefined }];
  const readers = parts.map((part) => new Set(namesIn(part)));
  for (const named of queries.filter(({ write }) => !write).reverse()) {
    const own = readers.filter((names) => names.has(named.name));
    if (own.length > 1 && mayVary(named)) {
      const reason = `'${named.name}' could give other rows each time, so only one part of a statement with writes in WITH can read it`;
      throw new SkeinError("NOT_SUPPORTED", reason, named.at);
    }
    for (const names of own) for (const name of namesIn(named.query)) names.add(name);
  }
}

/** The tables that are written, which one commit must cover. */
async function targetsOf(writes: readonly Write[], run: StatementRun): Promise<TableName[]> {
  const targets = new Map<string, TableName>();
  for (const write of writes) {
    const table = await findRelation(run, write.table.name, "table");
    const [first = table] = targets.values();
    if (first.catalog !== table.catalog) {
      throw new SkeinError("NOT_SUPPORTED", "One statement can write to only one catalog", write.at);
    }
    if (targets.has(fullName(table)) && (write.kind !== "insert" || write.onConflict)) {
      const reason = `An earlier part of the statement writes to '${fullName(table)}', so this one can only INSERT into it`;
      throw new SkeinError("NOT_SUPPORTED", reason, write.at);
    }
    targets.set(fullName(table), table);
  }
  return [...targets.values()];
}

async function runParts<T>(
  statement: Query | Write,
  run: StatementRun,
  main: (run: StatementRun) => Promise<T>,
): Promise<T> {
  const written = new Map<NamedQuery, () => RelationPlan>();
  const pinned = run.with({ pinned: { tables: (await run.analysis(statement)).tables, written } });
  for (const { named, write } of writesInWith(statement)) {
    await changeRows(await withStoredColumnNames(write, pinned), pinned, async (rows) => void written.set(named, rows));
  }
  return main(pinned);
}

/** Runs the writes, and then `main` for the statement itself. */
export async function runWithWrites<T>(
  statement: Query | Write,
  run: StatementRun,
  main: (run: StatementRun) => Promise<T>,
): Promise<T> {
  requireRepeatable(statement);
  if (run.context.transactionId !== undefined) {
    await targetsOf(writesOf(statement), run);
    return runParts(statement, run, main);
  }
  const targets = await targetsOf(writesOf(statement), run);
  const manager = catalogWriter(run, present(targets[0]).catalog, "manager");
  const result = await retryOnConflict(run, async () => {
    const context = { ...run.context, transactionId: randomUUID() };
    let outcome: "commit" | "rollback" = "rollback";
    try {
      await manager.lock(context, targets.map(localName));
      const value = await runParts(statement, run.with({ context }), main);
      outcome = "commit";
      return value;
    } finally {
      await manager.endTransaction(context.transactionId, outcome);
    }
  });
  for (const table of targets) await maintain(run, table);
  return result;
}

const writesOf = (statement: Query | Write): Write[] => [
  ...writesInWith(statement).map(({ write }) => write),
  ...(statement.kind === "query" ? [] : [statement]),
];

/** For a statement that is only explained or described: each write stands for the plan that finds its changes. */
export async function withPlannedWrites(statement: Query | Write, run: StatementRun): Promise<StatementRun> {
  if (!hasWritesInWith(statement)) return run;
  const written = new Map<NamedQuery, (scope: Scope) => RelationPlan>();
  for (const named of present(statement.with).queries) {
    if (!named.write) continue;
    const write = await withStoredColumnNames(named.write, run);
    const begun = await beginModification(write, run)(await findRelation(run, write.table.name, "table"));
    await begun.close();
    written.set(named, (scope) => returnedRelation(planChanges(write, begun, scope)));
  }
  return run.with({ pinned: { written } });
}
