/** The tables that a query reads follow from the seed and the query's number alone, so any query can be run by itself. */

import type { Dialect } from "../src/types/dialect.ts";
import { withRandomChange, withRandomLayouts } from "./generator/changes.ts";
import { type FuzzTable, randomTables, tableStatements } from "./generator/tables.ts";
import { Random } from "./random.ts";

const QUERIES_PER_SCHEMA = 100;
const QUERIES_PER_CHANGE = 5;

export interface Schema {
  readonly tables: readonly FuzzTable[];
  /** The size of the larger cluster. */
  readonly workers: number;
}

export function schemaAt(seed: number, query: number, dialect: Dialect): Schema {
  const random = new Random(seed, Math.floor(query / QUERIES_PER_SCHEMA), 0);
  let tables = randomTables(random, dialect).map((table) => withRandomLayouts(random, table));
  const workers = random.pick([2, 3, 3, 4]);
  const changes = Math.floor((query % QUERIES_PER_SCHEMA) / QUERIES_PER_CHANGE);
  for (let change = 0; change < changes; change++) tables = withRandomChange(random, tables);
  return { tables, workers };
}

/** The statements that turn a table as it was loaded into the one that is wanted. */
export function statementsBetween(loaded: FuzzTable | undefined, wanted: FuzzTable): string[] {
  const done = loaded ? tableStatements(loaded) : [];
  const all = tableStatements(wanted);
  return done.every((statement, at) => statement === all[at]) ? all.slice(done.length) : all;
}
