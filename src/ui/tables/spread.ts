/** How the warehouse's tables lie on the workers. */
import { sum } from "../../advisor/figures.ts";
import { quoteString } from "../../sql/quoting.ts";
import { lookups } from "../user.ts";
import type { TableName } from "./table-lookups.tsx";

export interface Spread {
  readonly distribution: string;
  readonly isReplicated: boolean;
  readonly rows: number;
  readonly rowsPerWorker: readonly number[];
}

export const keyOf = ({ schema, name }: Omit<TableName, "catalog">): string => JSON.stringify([schema, name]);

/** Redshift's name for a distribution, in words. */
function describeStyle(style: string): string {
  const [, automatic] = /^AUTO\((.*)\)$/s.exec(style) ?? [];
  if (automatic !== undefined) return `${describeStyle(automatic)} (automatic)`;
  if (style.startsWith("KEY(")) return `Hashed on ${style.slice(4, -1)}`;
  return style === "ALL" ? "Replicated" : "Random";
}

/** By `keyOf`. Counting may read a table's key, so it is done for the named tables, unless all are wanted. */
export async function loadSpreads(
  tables: readonly TableName[] | "all",
  signal: AbortSignal,
): Promise<Map<string, Spread>> {
  if (tables.length === 0) return new Map();
  const listOf = (part: "schema" | "name"): string =>
    tables === "all" ? "" : [...new Set(tables.map((table) => quoteString(table[part])))].join(", ");
  const filter = tables === "all" ? "" : `WHERE "schema" IN (${listOf("schema")}) AND "table" IN (${listOf("name")})`;
  const found = await lookups.lookUp<"schema" | "name" | "diststyle" | "rows_per_worker">(
    `SELECT "schema", "table" AS name, diststyle, rows_per_worker FROM warehouse.gp_toolkit.table_spread ${filter}`,
    signal,
  );
  return new Map(
    found.map((table) => {
      const rowsPerWorker: number[] = JSON.parse(table.rows_per_worker);
      const isReplicated = table.diststyle === "ALL" || table.diststyle === "AUTO(ALL)";
      const rows = isReplicated ? (rowsPerWorker[0] ?? 0) : sum(rowsPerWorker);
      return [keyOf(table), { distribution: describeStyle(table.diststyle), isReplicated, rows, rowsPerWorker }];
    }),
  );
}
