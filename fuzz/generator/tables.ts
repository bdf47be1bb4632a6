import type { Dialect } from "../../src/types/dialect.ts";
import type { Random } from "../random.ts";

/** Types whose values can stand in for one another. The last four are only for PostgreSQL's dialect. */
export type Family =
  "integer" | "decimal" | "double" | "text" | "date" | "boolean" | "timestamp" | "interval" | "array" | "json";

export interface FuzzColumn {
  readonly name: string;
  readonly family: Family;
  readonly type: string;
}

/** A statement that changes one table, and reads no other. */
export interface TableChange {
  readonly sql: string;
  /** It changes only how the rows are stored, so the oracle does not run it. */
  readonly isPhysical?: boolean;
}

export interface FuzzTable {
  readonly name: string;
  readonly columns: readonly FuzzColumn[];
  /** Its DISTRIBUTED clause. */
  readonly layout: string;
  /** Its PRIMARY KEY or UNIQUE constraint. */
  readonly key?: { readonly kind: string; readonly columns: readonly string[] };
  /** The literals of each row, for each INSERT. */
  readonly inserts: readonly (readonly (readonly string[])[])[];
  /** What has happened to it since, in order. */
  readonly changes: readonly TableChange[];
}

const TYPES: Readonly<Record<Family, readonly string[]>> = {
  integer: ["smallint", "integer", "integer", "bigint", "bigint"],
  decimal: ["decimal(6, 1)", "decimal(12, 2)", "decimal(24, 2)"],
  double: ["double precision", "double precision", "real"],
  text: ["varchar", "varchar(5)"],
  date: ["date"],
  boolean: ["boolean"],
  timestamp: ["timestamp", "timestamptz", "timestamp(3)"],
  interval: ["interval"],
  array: ["integer[]"],
  json: ["jsonb"],
};

const FURTHER_TYPES: Readonly<Record<Dialect, Partial<typeof TYPES>>> = {
  trino: { integer: ["tinyint"] },
  postgresql: { decimal: ["numeric", "numeric"], text: ["text"] },
};

/** Few, so that rows match; and exact in binary, so that a sum does not depend on its order. */
const LITERALS: Readonly<Record<Family, readonly string[]>> = {
  integer: ["1", "0", "2", "3", "(-1)", "4", "5", "(-2)", "7", "100"],
  decimal: ["1.0", "0.0", "2.0", "1.5", "(-1.0)", "2.5", "3.0", "(-0.5)"],
  double: ["1e0", "0e0", "2e0", "1.5e0", "(-1e0)", "0.25e0", "3e0"],
  text: ["'a'", "''", "'1'", "'b'", "'A'", "'ab'", "'2'", "'é'", "'a '"],
  date: ["2020-01-01", "2020-02-29", "1969-12-31", "2020-01-02", "2021-12-31"].map((day) => `DATE '${day}'`),
  boolean: ["TRUE", "FALSE"],
  // The third does not exist in the sessions' zone, and the fourth exists twice.
  timestamp: [
    "2020-01-01",
    "2020-02-29 23:59:59.999999",
    "2020-03-08 02:30",
    "2020-11-01 01:30",
    "1969-12-31 12:00:00.5",
  ].map((text) => `TIMESTAMP '${text}'`),
  interval: ["2 days", "0", "90 minutes", "-1 year 1 day 0.25 s", "1 mon 1 s"].map((text) => `INTERVAL '${text}'`),
  array: ["{1,2}", "{}", "{1}", "{2,NULL,1}", "{3,3,0}"].map((text) => `CAST('${text}' AS integer[])`),
  json: ['{"a": 1, "c": [1, 2]}', '{"bb": "a", "a": null}', '[1, "a", {"a": 2}]', "1", '"a"', "null", "[]", "true"].map(
    (text) => `CAST('${text}' AS jsonb)`,
  ),
};

/** Only in the tables of PostgreSQL's dialect: equal values in other forms, and text that needs quoting. */
const POSTGRES_VALUES: Partial<typeof LITERALS> = {
  decimal: ["1", "1.00", "1.500", "0.125", "(-2.75)", "100", "0"],
  text: ["'a_b'", "'%'", "'o''A'", "'a\\b'", "'É 10'", `'"{,'`, "'NULL'"],
  timestamp: ["2020-01-01 05:00Z", "2020-11-01 05:30Z", "2020-01-31 23:00+09"].map((text) => `TIMESTAMPTZ '${text}'`),
};

const COLUMN_NAMES = { n: "decimal", f: "double", s: "text", d: "date", b: "boolean" } as const;

const POSTGRES_COLUMN_NAMES = { ...COLUMN_NAMES, ts: "timestamp", i: "interval", a: "array", o: "json" } as const;

/** Every table has these integer columns. */
export const KEY_NAMES = ["k", "j"] as const;

/** A higher `skew` favours the first values more. */
export function literal(random: Random, family: Family, skew = 1.5): string {
  const values = LITERALS[family];
  return values[Math.floor(random.fraction() ** skew * values.length)] ?? "NULL";
}

export const typedNull = (family: Family): string => `CAST(NULL AS ${TYPES[family][0]})`;

export const canBeKey = ({ family }: FuzzColumn): boolean => family !== "array" && family !== "json";

function layoutOf(random: Random, columns: readonly FuzzColumn[]): string {
  const by = (names: readonly string[]): string => `DISTRIBUTED BY (${names.join(", ")})`;
  const others = random.shuffle(columns).flatMap((column) => (canBeKey(column) ? [column.name] : []));
  return random.pickWeighted(
    [4, () => by(["k"])],
    [2, () => by(random.shuffle(KEY_NAMES))],
    [2, () => by(others.slice(0, random.between(1, 2)))],
    [2, () => "DISTRIBUTED RANDOMLY"],
    [3, () => "DISTRIBUTED REPLICATED"],
  );
}

function randomTable(random: Random, name: string, dialect: Dialect): FuzzTable {
  const families: [string, Family][] = [
    ...KEY_NAMES.map((key): [string, Family] => [key, "integer"]),
    ...Object.entries(dialect === "postgresql" ? POSTGRES_COLUMN_NAMES : COLUMN_NAMES).filter(() => random.chance(0.6)),
  ];
  const columns = families.map(([name, family]) => ({
    name,
    family,
    type: random.pick([...TYPES[family], ...(FURTHER_TYPES[dialect][family] ?? [])]),
  }));
  const sources = columns.map(({ family }) => {
    const nulls = random.pick([0, 0, 0.15, 0.15, 0.3, 0.7]);
    const skew = random.pick([1, 1, 1.5, 4]);
    const further = dialect === "postgresql" ? POSTGRES_VALUES[family] : undefined;
    const value = (): string => (further && random.chance(0.3) ? random.pick(further) : literal(random, family, skew));
    return () => (random.chance(nulls) ? "NULL" : value());
  });
  const batch = (): string[][] => {
    const rows = random.times(1, 8, () => sources.map((next) => next()));
    return [...rows, ...rows.filter(() => random.chance(0.15))];
  };
  const inserts = random.chance(0.07) ? [] : random.times(1, 2, batch);
  const table = { name, columns, layout: layoutOf(random, columns), inserts, changes: [] };
  return random.chance(0.45) ? withKey(random, table) : table;
}

/** The table with a key of its first column or two, and without the rows that would violate it. */
function withKey(random: Random, table: FuzzTable): FuzzTable {
  const key = { kind: random.pick(["PRIMARY KEY", "UNIQUE"]), columns: KEY_NAMES.slice(0, random.pick([1, 1, 2])) };
  const seen = new Set<string>();
  const isAllowed = (row: readonly string[]): boolean => {
    const values = row.slice(0, key.columns.length);
    if (values.includes("NULL")) return key.kind === "UNIQUE";
    return !seen.has(values.join()) && Boolean(seen.add(values.join()));
  };
  const inserts = table.inserts.map((rows) => rows.filter(isAllowed)).filter((rows) => rows.length > 0);
  return { ...table, key, inserts, layout: random.pick(["DISTRIBUTED BY (k)", "DISTRIBUTED REPLICATED"]) };
}

export const randomTables = (random: Random, dialect: Dialect): FuzzTable[] =>
  random.times(4, 5, (index) => randomTable(random, `t${index}`, dialect));

/** The statements that make the table anew. */
export function tableStatements({ name, columns, layout, key, inserts, changes }: FuzzTable): string[] {
  const constraints = key ? [`${key.kind} (${key.columns.join(", ")})`] : [];
  const definitions = [...columns.map((column) => `${column.name} ${column.type}`), ...constraints].join(", ");
  return [
    `DROP TABLE IF EXISTS ${name}`,
    `CREATE TABLE ${name} (${definitions}) ${layout}`,
    ...inserts.map((rows) => `INSERT INTO ${name} VALUES ${rows.map((row) => `(${row.join(", ")})`).join(", ")}`),
    ...changes.map(({ sql }) => sql),
  ];
}
