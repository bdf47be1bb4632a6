import { list, ofColumn, ofSort, optional, replaceable, type Sql, sql } from "../sql-tree.ts";
import { conjunction, expression, familyIn, link, predicate } from "./expressions.ts";
import { outputsOf, query, someOutputs } from "./queries.ts";
import { type Draft, type Output, type Scope, type Value, valuesOf, visibleInside } from "./scope.ts";
import { KEY_NAMES, typedNull } from "./tables.ts";

export interface Relation {
  readonly sql: Sql;
  readonly values: readonly Value[];
}

const JOINS = ["JOIN", "JOIN", "JOIN", "LEFT JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN"];

const relation = (part: Sql, values: readonly Value[]): Relation => ({ sql: ofSort("relation", part), values });

function named(draft: Draft): Relation {
  draft.budget--;
  const [{ name, columns }, alias] = [draft.random.pick(draft.sources), draft.name("r")];
  return relation(`${name} ${alias}`, valuesOf(alias, columns));
}

export function derived(draft: Draft, outer: readonly Value[], columns: readonly Output[]): Relation {
  const alias = draft.name("r");
  return relation(sql`(${query(draft, columns, outer)}) ${alias}`, valuesOf(alias, columns));
}

function listedRows(draft: Draft, outer: readonly Value[]): Relation {
  const { random } = draft;
  const scope = { draft, values: outer, outer: [], allowsSubqueries: false };
  const [alias, columns] = [draft.name("r"), someOutputs(draft)];
  const cell = ({ name, family }: Output): Sql =>
    ofColumn(name, random.chance(0.15) ? typedNull(family) : expression(scope, family, 0));
  const rows = random.times(1, 4, () => optional(sql`(${list(columns.map(cell))})`));
  const names = list(columns.map(({ name }) => ofColumn(name, name)));
  return relation(sql`(VALUES ${list(rows)}) ${alias}(${names})`, valuesOf(alias, columns));
}

function primary(draft: Draft, outer: readonly Value[]): Relation {
  return draft.random.weighted(
    [10, () => named(draft)],
    [draft.budget > 0 ? 4 : 0, () => derived(draft, outer, someOutputs(draft))],
    [0.6, () => listedRows(draft, outer)],
  );
}

/** The columns of USING have no qualifier, so nothing else joins them. */
function joinUsing(draft: Draft): Relation {
  const { random } = draft;
  const tables = draft.sources.filter(({ columns }) => columns.some(({ name }) => name === KEY_NAMES[0]));
  const keys: readonly string[] = random.shuffled(KEY_NAMES).slice(0, random.between(1, 2));
  const side = (): Relation => {
    const [{ name, columns }, alias] = [random.pick(tables), draft.name("r")];
    const others = columns.filter((column) => !keys.includes(column.name));
    return { sql: `${name} ${alias}`, values: valuesOf(alias, others) };
  };
  const [left, right] = [side(), side()];
  draft.budget -= 2;
  return relation(sql`${left.sql} ${random.pick(JOINS)} ${right.sql} USING (${list(keys)})`, [
    ...keys.map((key): Value => ({ sql: key, family: "integer", isLocal: true })),
    ...left.values,
    ...right.values,
  ]);
}

/** Keys paired in any order, which may or may not be how the two sides are hashed. */
function twoKeys({ random }: Draft, left: Relation, right: Relation): Sql[] {
  const keysOf = ({ values }: Relation): Value[] =>
    random.shuffled(values.filter(({ family }) => family === "integer")).slice(0, 2);
  const others = keysOf(right);
  return keysOf(left).flatMap((key, index) => (others[index] ? [sql`${key.sql} = ${others[index].sql}`] : []));
}

/** An integer that is cast to match another kind of number, and so no longer hashes as it is stored. */
function mixedKey({ random }: Draft, left: Relation, right: Relation): Sql[] {
  const integer = left.values.find(({ family }) => family === "integer");
  const other = random.shuffled(right.values).find(({ family }) => family === "decimal" || family === "double");
  return integer && other ? [sql`${integer.sql} = ${other.sql}`] : [];
}

function joinOn(scope: Scope, left: Relation): Relation {
  const { draft } = scope;
  const { random } = draft;
  const nests = draft.budget > 1 && random.chance(0.2);
  const first = primary(draft, scope.outer);
  const right = nests ? joinOn(scope, first) : first;
  const values = [...left.values, ...right.values];
  const operand = nests ? ofSort("relation", sql`(${right.sql})`) : right.sql;
  if (random.chance(0.08)) return relation(sql`${left.sql} CROSS JOIN ${operand}`, values);
  const type = random.pick(JOINS);
  // A subquery in a RIGHT or FULL JOIN may not read both sides.
  const on = { ...scope, values, allowsSubqueries: type === "JOIN" || type === "LEFT JOIN" };
  const terms = random.weighted(
    [10, () => random.times(1, random.pick([1, 1, 2]), () => link(on, left.values, right.values))],
    [3, () => twoKeys(draft, left, right)],
    [1.5, () => mixedKey(draft, left, right)],
    [1, () => []],
  );
  if (terms.length === 0 || random.chance(0.3)) terms.push(predicate(on));
  const condition = replaceable(conjunction(terms), "TRUE");
  return relation(sql`${left.sql} ${replaceable(type, "JOIN")} ${operand} ON ${condition}`, values);
}

/** Trino takes no other condition than TRUE on an outer join with UNNEST. */
function joinSideways(scope: Scope, left: Relation, right: Relation, takesCondition: boolean): Relation {
  const { random } = scope.draft;
  const on = takesCondition && random.chance(0.4) ? link(scope, left.values, right.values) : "TRUE";
  const joined = random.chance(0.5)
    ? sql`${left.sql} CROSS JOIN ${right.sql}`
    : sql`${left.sql} LEFT JOIN ${right.sql} ON ${on}`;
  return relation(joined, [...left.values, ...right.values]);
}

function lateral(scope: Scope): Relation {
  const rows = derived(scope.draft, visibleInside(scope), someOutputs(scope.draft));
  return { ...rows, sql: sql`LATERAL ${rows.sql}` };
}

function unnest(scope: Scope): Relation {
  const { draft } = scope;
  const { random } = draft;
  const [alias, family, numbered] = [draft.name("r"), familyIn(scope), random.chance(0.3)];
  const array = sql`ARRAY[${list(random.times(1, 3, () => expression(scope, family, 1)))}]`;
  const elements = random.chance(0.4)
    ? replaceable(sql`CASE WHEN ${predicate(scope, 0)} THEN ${array} END`, array)
    : array;
  const columns = outputsOf(draft, numbered ? [family, "integer"] : [family]);
  return {
    sql: sql`UNNEST(${elements})${numbered ? " WITH ORDINALITY" : ""} AS ${alias}(${list(columns.map(({ name }) => name))})`,
    values: valuesOf(alias, columns),
  };
}

export function fromClause(draft: Draft, outer: readonly Value[]): Relation {
  const { random } = draft;
  if (draft.budget > 1 && random.chance(0.08)) return joinUsing(draft);
  let from = primary(draft, outer);
  while (draft.budget > 0 && random.chance(0.5)) {
    const [left, scope] = [from, { draft, values: from.values, outer, allowsSubqueries: true }];
    from = random.weighted(
      [10, () => joinOn(scope, left)],
      [1.2, () => joinSideways(scope, left, lateral(scope), true)],
      [0.8, () => joinSideways(scope, left, unnest({ ...scope, allowsSubqueries: false }), false)],
    );
  }
  return from;
}
