import { type Sql, sql } from "../sql-tree.ts";
import { COMPARISONS, comparableFamily, expression, familyIn } from "./expressions.ts";
import { oneRowQuery, outputsOf, query } from "./queries.ts";
import { type Scope, type Value, visibleInside } from "./scope.ts";
import type { Family } from "./tables.ts";

const correlation = (scope: Scope): Value[] => (scope.draft.random.chance(0.7) ? visibleInside(scope) : []);

export function scalarSubquery(scope: Scope, family: Family): Sql {
  const { draft } = scope;
  return sql`(${oneRowQuery(draft, outputsOf(draft, [family]), correlation(scope))})`;
}

export function subqueryPredicate(scope: Scope): Sql {
  const { draft } = scope;
  const { random } = draft;
  const family = familyIn(scope);
  const rows = query(draft, outputsOf(draft, [comparableFamily(scope, family)]), correlation(scope));
  const value = (): Sql => expression(scope, family, 1);
  const not = random.chance(0.45) ? "NOT " : "";
  return random.weighted(
    [3, () => sql`(${not}EXISTS (${rows}))`],
    [4, () => sql`(${value()} ${not}IN (${rows}))`],
    [2, () => sql`(${value()} ${random.pick(COMPARISONS)} ${random.pick(["ANY", "ALL"])} (${rows}))`],
  );
}
