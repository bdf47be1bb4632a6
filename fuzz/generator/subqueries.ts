import { type SqlTree, sql } from "../sql-tree.ts";
import { COMPARISONS, comparableFamily, expression, familyIn } from "./expressions.ts";
import { oneRowQuery, outputsOf, query } from "./queries.ts";
import { type GeneratorScope, type ScopeValue, visibleInside } from "./scope.ts";
import type { Family } from "./tables.ts";

const correlation = (scope: GeneratorScope): ScopeValue[] =>
  scope.draft.random.chance(0.7) ? visibleInside(scope) : [];

export function scalarSubquery(scope: GeneratorScope, family: Family): SqlTree {
  const { draft } = scope;
  return sql`(${oneRowQuery(draft, outputsOf(draft, [family]), correlation(scope))})`;
}

export function subqueryPredicate(scope: GeneratorScope): SqlTree {
  const { draft } = scope;
  const { random } = draft;
  const family = familyIn(scope);
  const rows = query(draft, outputsOf(draft, [comparableFamily(scope, family)]), correlation(scope));
  const value = (): SqlTree => expression(scope, family, 1);
  const not = random.chance(0.45) ? "NOT " : "";
  return random.pickWeighted(
    [3, () => sql`(${not}EXISTS (${rows}))`],
    [4, () => sql`(${value()} ${not}IN (${rows}))`],
    [2, () => sql`(${value()} ${random.pick(COMPARISONS)} ${random.pick(["ANY", "ALL"])} (${rows}))`],
  );
}
