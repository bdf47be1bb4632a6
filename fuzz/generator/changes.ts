/** Writes and second layouts. No change can fail, whatever rows the table has by then. */
import type { Random } from "../random.ts";
import { canBeKey, type FuzzColumn, type FuzzTable, KEY_NAMES, literal, type TableChange } from "./tables.ts";

const MAX_LAYOUTS = 3;

const namesOf = (columns: readonly FuzzColumn[]): string => columns.map(({ name }) => name).join(", ");

/** The second layouts that the table has now. */
function layoutsOf({ changes }: FuzzTable): string[] {
  const named = (verb: string): string[] => changes.flatMap(({ sql }) => sql.match(`${verb} LAYOUT (\\w+)`)?.[1] ?? []);
  return named("ADD").filter((name) => !named("DROP").includes(name));
}

/** Most have all columns and are placed by an integer, since queries can use those most often. */
function addLayout(random: Random, { name, columns, changes }: FuzzTable): TableChange {
  const kept = random.chance(0.7) ? columns : columns.filter((_, at) => at < KEY_NAMES.length || random.chance(0.5));
  const someKeys = (): string => namesOf(random.shuffle(kept.filter(canBeKey)).slice(0, random.pick([1, 1, 2])));
  const distribution = random.pickWeighted(
    [5, () => `BY (${random.pick(KEY_NAMES)})`],
    [3, () => `BY (${someKeys()})`],
    [3, () => "REPLICATED"],
    [1, () => "RANDOMLY"],
  );
  const listed = kept === columns ? "" : ` (${namesOf(random.shuffle(kept))})`;
  const sortKey = random.chance(0.5) ? ` SORTKEY (${someKeys()})` : "";
  const sql = `ALTER TABLE ${name} ADD LAYOUT l${changes.length}${listed} DISTRIBUTED ${distribution}${sortKey}`;
  return { sql, isPhysical: true };
}

const someValue = (random: Random, { family }: FuzzColumn): string =>
  random.chance(0.15) ? "NULL" : literal(random, family, 1);

/** It holds for few of a table's rows. */
function somePredicate(random: Random, table: string): string {
  const test = random.pickWeighted(
    [4, () => `= ${literal(random, "integer")}`],
    [1, () => "IS NULL"],
    [1, () => random.pick(["< 0", "> 3"])],
  );
  return `${table}.${random.pick(KEY_NAMES)} ${test}`;
}

/** The columns of its constraint and of its own distribution key are left alone. */
function someAssignments(random: Random, { columns, key, layout }: FuzzTable): string[] {
  const fixed = [...(key?.columns ?? []), ...layout.split(/\W+/)];
  const free = random.shuffle(columns.filter(({ name }) => !fixed.includes(name)));
  return free.slice(0, random.between(1, 2)).map((column) => `${column.name} = ${someValue(random, column)}`);
}

/** A row whose first column is `k`. Only the first two columns can be in a constraint. */
function rowWith(random: Random, { columns, key }: FuzzTable, k: string): string {
  const cellOf = (column: FuzzColumn): string =>
    key?.columns.includes(column.name) ? literal(random, column.family) : someValue(random, column);
  return [k, ...columns.slice(1).map(cellOf)].join(", ");
}

function insert(random: Random, table: FuzzTable): TableChange {
  const { name, columns, key } = table;
  const into = `INSERT INTO ${name} (${namesOf(columns)})`;
  if (key) {
    const k = literal(random, "integer", 1);
    return {
      sql: `${into} SELECT ${rowWith(random, table, k)} WHERE NOT EXISTS (SELECT 1 FROM ${name} WHERE k = ${k})`,
    };
  }
  if (random.chance(0.3)) {
    const swapped = ["j", "k", ...columns.slice(KEY_NAMES.length).map((column) => column.name)].join(", ");
    return { sql: `${into} SELECT ${swapped} FROM ${name} WHERE ${somePredicate(random, name)}` };
  }
  const rows = random.times(1, 3, () => `(${columns.map((column) => someValue(random, column)).join(", ")})`);
  return { sql: `${into} VALUES ${rows.join(", ")}` };
}

function remove(random: Random, { name }: FuzzTable): TableChange {
  const predicate = random.pickWeighted(
    [3, () => somePredicate(random, name)],
    [1, () => `j IN (SELECT r.k FROM ${name} r WHERE ${somePredicate(random, "r")})`],
  );
  return { sql: `DELETE FROM ${name} WHERE ${predicate}` };
}

function update(random: Random, table: FuzzTable): TableChange {
  const assignments = someAssignments(random, table).join(", ");
  const where = random.chance(0.9) ? ` WHERE ${somePredicate(random, table.name)}` : "";
  return assignments ? { sql: `UPDATE ${table.name} SET ${assignments}${where}` } : remove(random, table);
}

/** The source's keys are distinct, so that no row is matched twice. */
function merge(random: Random, table: FuzzTable): TableChange {
  const { name, columns } = table;
  const keys = new Set(random.times(1, 3, () => `(${literal(random, "integer", 1)})`));
  const assignments = someAssignments(random, table).join(", ");
  const clauses = [
    ...(random.chance(0.5) ? [`WHEN MATCHED AND ${somePredicate(random, name)} THEN DELETE`] : []),
    ...(assignments ? [`WHEN MATCHED THEN UPDATE SET ${assignments}`] : []),
    `WHEN NOT MATCHED THEN INSERT (${namesOf(columns)}) VALUES (${rowWith(random, table, "m.v")})`,
  ];
  const source = `(VALUES ${[...keys].join(", ")}) m(v)`;
  return { sql: `MERGE INTO ${name} USING ${source} ON ${name}.k = m.v ${clauses.join(" ")}` };
}

function randomChange(random: Random, table: FuzzTable): TableChange {
  const layouts = layoutsOf(table);
  const alter = (action: string): TableChange => ({ sql: `ALTER TABLE ${table.name} ${action}`, isPhysical: true });
  return random.pickWeighted(
    [3, () => insert(random, table)],
    [3, () => update(random, table)],
    [2, () => remove(random, table)],
    [2, () => merge(random, table)],
    [layouts.length < MAX_LAYOUTS ? 2 : 0, () => addLayout(random, table)],
    [layouts.length > 0 ? 1 : 0, () => alter(`DROP LAYOUT ${random.pick(layouts)}`)],
    [1, () => alter("EXECUTE optimize")],
  );
}

const withChange = (table: FuzzTable, change: TableChange): FuzzTable => ({
  ...table,
  changes: [...table.changes, change],
});

/** The table with up to two second layouts. */
export const withRandomLayouts = (random: Random, table: FuzzTable): FuzzTable =>
  Array.from({ length: random.pick([0, 1, 1, 2]) }).reduce<FuzzTable>(
    (changed) => withChange(changed, addLayout(random, changed)),
    table,
  );

/** The tables after a change to one of them. */
export function withRandomChange(random: Random, tables: readonly FuzzTable[]): FuzzTable[] {
  const table = random.pick(tables);
  return tables.map((each) => (each === table ? withChange(table, randomChange(random, table)) : each));
}
