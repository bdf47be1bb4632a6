/** What a statement would take and give, found without running it. */

import { analyzeQuery } from "../analyzer/analysis.ts";
import type { ResultColumn } from "../coordinator/query.ts";
import type { StatementRun } from "../coordinator/statement-run.ts";
import { type Column, type Expression, isCall, newColumn } from "../plan/expression.ts";
import type { QueryPlan } from "../plan/nodes.ts";
import { expressionsOf, nodesOf, treesOf } from "../plan/traversal.ts";
import type { Query } from "../sql/syntax/queries.ts";
import type { Statement } from "../sql/syntax/statements.ts";
import { syntaxNodes } from "../sql/syntax-nodes.ts";
import { BIGINT, type SqlType, UNKNOWN } from "../types/sql-type.ts";
import { explainedColumns, hasPlan } from "./explain/statement.ts";
import { bound, parameterCount } from "./prepared.ts";
import { firstPlanOf } from "./writes/explained.ts";

export interface Description {
  /** `unknown` where the statement does not say. */
  readonly parameters: readonly SqlType[];
  /** Absent if it gives no rows, or only a count. */
  readonly columns?: readonly ResultColumn[];
}

export async function analyzedPlan(statement: Statement, run: StatementRun): Promise<QueryPlan | undefined> {
  if (statement.kind === "query") return run.analyze(statement, (analysis) => analyzeQuery(statement, analysis));
  return hasPlan(statement) ? firstPlanOf(statement, run) : undefined;
}

function usePlaceholders(run: StatementRun, types: readonly (SqlType | undefined)[]): Map<number, Column> {
  const placeholders = new Map(types.map((type, index) => [index, newColumn(`$${index + 1}`, type ?? UNKNOWN)]));
  run.parameters = placeholders;
  return placeholders;
}

/** LIMIT and OFFSET leave no expression in the plan. */
function countParameters(statement: Statement): Set<number> {
  const queries = syntaxNodes(statement).filter(({ kind }) => kind === "query") as Query[];
  const counts = queries.flatMap(({ limit, offset }) => [limit, offset]);
  return new Set(counts.flatMap((count) => (count?.kind === "parameter" ? [count.index] : [])));
}

/** A parameter that is not declared has the type that its place in the statement converts it to. */
export async function parameterTypes(
  statement: Statement,
  run: StatementRun,
  declared: readonly (SqlType | undefined)[] = [],
): Promise<SqlType[]> {
  const counts = countParameters(statement);
  const known = Array.from(
    { length: Math.max(parameterCount(statement), declared.length) },
    (_, index) => declared[index] ?? (counts.has(index) ? BIGINT : undefined),
  );
  if (known.every((type) => type !== undefined)) return known;
  const placeholders = usePlaceholders(run, known);
  const plan = await analyzedPlan(statement.kind === "explain" ? statement.statement : statement, run);
  const types = new Map<number, SqlType>();
  const visit = (value: Expression): void => {
    const [operand] = isCall(value, "$cast") ? value.args : [];
    if (operand?.kind === "column") types.set(operand.id, value.type);
    if (value.kind === "call") value.args.forEach(visit);
    if (value.kind === "lambda") visit(value.body);
  };
  if (plan) treesOf(plan).flatMap(nodesOf).flatMap(expressionsOf).forEach(visit);
  return known.map((type, index) => type ?? types.get(placeholders.get(index)?.id ?? -1) ?? UNKNOWN);
}

type RunStatement = (statement: Statement, run: StatementRun) => Promise<void>;

async function resultColumns(
  statement: Statement,
  run: StatementRun,
  runStatement: RunStatement,
): Promise<Description["columns"]> {
  switch (statement.kind) {
    case "query":
      return (await analyzedPlan(statement, run))?.outputs.map(({ name, column }) => ({ name, type: column.type }));
    case "explain":
      return explainedColumns(statement);
    case "execute":
    case "executeImmediate":
      return resultColumns(await bound(statement, run), run, runStatement);
    default:
      if (!/^(show|describe|advise)/.test(statement.kind)) return undefined;
      // These change nothing, so they are simply run.
      await runStatement(statement, run);
      return run.query.columns;
  }
}

export async function describe(
  statement: Statement,
  run: StatementRun,
  declared: readonly (SqlType | undefined)[],
  runStatement: RunStatement,
): Promise<Description> {
  const parameters = await parameterTypes(statement, run, declared);
  usePlaceholders(run, parameters);
  return { parameters, columns: await resultColumns(statement, run, runStatement) };
}
