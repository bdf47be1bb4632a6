/** The handle of a table on a SQL server: a SELECT, which grows as the server takes over operators. */
import type { Column, Expression } from "../../plan/expression.ts";
import type { AggregateCall, Join, PlanNode, Scan, SortKey } from "../../plan/nodes.ts";
import { present } from "../../types/errors.ts";
import type { Json } from "../../types/json.ts";
import type { SqlType } from "../../types/sql-type.ts";

/** As the server spells it. */
export type RemoteName = { readonly schema: string; readonly name: string };

export type RemoteField = {
  /** The value, in a form that the server takes for equal to another only if Skein does. */
  readonly sql: string;
  /** A cheaper form, for when the value is only sent to Skein. */
  readonly stored?: string;
  /** What a dialect knows of a table's own column. */
  readonly traits?: Json;
};

export type RemoteSelect = {
  /** A table, with the alias `t`, or a subquery. */
  readonly from: string;
  readonly fields: { readonly [name: string]: RemoteField };
  readonly where: readonly string[];
  /** Set while the rows are those of one table, so that they can be read in ranges. */
  readonly table?: RemoteName;
  /** The quoted names of all the tables that it reads. */
  readonly tables: readonly string[];
};

/** How to read the columns of an operator's inputs. */
export type RemoteScope = (column: Column) => RemoteField;

/** A server's SQL. Where it cannot give exactly Skein's answer, a method calls `decline`. */
export interface RemoteDialect {
  expression(expression: Expression, scope: RemoteScope): string;
  /** A test that can use an index, and that passes at least the rows that the predicate does. */
  prefilter?(predicate: Expression, scope: RemoteScope): string | undefined;
  aggregate(call: AggregateCall, scope: RemoteScope): string;
  groupKey(key: Column, scope: RemoteScope): string;
  sortKey(key: SortKey, scope: RemoteScope): string;
  limit(offset: number, count: number | undefined): string;
  /** Whether to leave the join to the server. `scope` reads the inputs as they are before they are joined. */
  joins(join: Join, scope: RemoteScope): boolean;
  /** Whether values of the type can be sent to Skein. */
  sends(type: SqlType): boolean;
  /** The query for one of the operators that only some servers take. */
  operator?(node: PlanNode): string;
}

class Declined extends Error {}

export function decline(): never {
  throw new Declined();
}

export function unlessDeclined<T>(write: () => T): T | undefined {
  try {
    return write();
  } catch (error) {
    if (error instanceof Declined) return undefined;
    throw error;
  }
}

export const selectOf = (input: PlanNode): RemoteSelect => (input as Scan).table.handle as RemoteSelect;

export const fieldOf = ({ fields }: RemoteSelect, name: string): RemoteField => present(fields[name], `field ${name}`);

export function scopeOf(...inputs: readonly PlanNode[]): RemoteScope {
  const fields = inputs.flatMap((input) =>
    (input as Scan).fields.map(({ column, field }) => [column.id, fieldOf(selectOf(input), field)] as const),
  );
  const byId = new Map(fields);
  return ({ id }) => present(byId.get(id));
}

export const columnAlias = (position: number): string => `c${position}`;

/** The columns are named by `columnAlias`. */
export function selectSql(
  { from, where }: Pick<RemoteSelect, "from" | "where">,
  values: readonly string[],
  tail = "",
): string {
  const list = values.map((value, position) => `${value} AS ${columnAlias(position)}`).join(", ") || "1 AS c0";
  return `SELECT ${list} FROM ${from}${where.length > 0 ? ` WHERE ${where.join(" AND ")}` : ""}${tail && ` ${tail}`}`;
}

export const quoteIdentifier = (name: string): string => `"${name.replaceAll('"', '""')}"`;
