import type { Column, ColumnId } from "../plan/expression.ts";
import { present } from "../types/errors.ts";

/** A SELECT in the making. Operators merge into it while they can, since the kernel plans each subquery anew. */
export interface Select {
  readonly from: string;
  readonly where: readonly string[];
  /** GROUP BY, ORDER BY and LIMIT. */
  readonly tail: string;
  readonly columns: ReadonlyMap<ColumnId, string>;
  /** Whether some column is computed, and so must not be repeated or moved. */
  readonly computes: boolean;
  /** `item` and `join` expose only names that are unique in the statement; `foreign` may expose any. */
  readonly source: "item" | "join" | "foreign";
  /** How deep subqueries are nested in `from`. */
  readonly depth: number;
}

export const columnName = ({ id }: Pick<Column, "id">): string => `c${id}`;

/** The kernel's parser and planner recurse, so deeper subqueries continue in a WITH clause. */
const MAX_DEPTH = 40;

/** `SELECT list` over the rest of `select`. */
export function selectSql(select: Select, list: readonly string[]): string {
  const from = select.from && ` FROM ${select.from}`;
  const where = select.where.length > 0 ? ` WHERE ${select.where.join(" AND ")}` : "";
  return `SELECT ${list.join(", ") || "TRUE AS nothing"}${from}${where}${select.tail}`;
}

export const sqlOf = (select: Select, column: Column): string =>
  present(select.columns.get(column.id), `column ${column.name}`);

/** Reads `from`, which names its columns by their ids. */
export function selectFrom(from: string, ids: Iterable<ColumnId>, depth: number): Select {
  const columns = new Map([...ids].map((id) => [id, columnName({ id })]));
  return { from, where: [], tail: "", columns, computes: false, source: "item", depth };
}

/** Nests the SELECTs of one statement, and collects its WITH clause. */
export class SelectBuilder {
  private readonly definitions: string[] = [];
  private aliases = 0;

  alias(): string {
    return `t${++this.aliases}`;
  }

  define(name: string, sql: string, materialized: boolean): void {
    this.definitions.push(`${name} AS ${materialized ? "" : "NOT "}MATERIALIZED (${sql})`);
  }

  subquery(sql: string, ids: Iterable<ColumnId>, depth: number): Select {
    const alias = this.alias();
    if (depth < MAX_DEPTH) return selectFrom(`(${sql}) ${alias}`, ids, depth + 1);
    this.define(alias, sql, false);
    return selectFrom(alias, ids, 0);
  }

  nest(select: Select): Select {
    const list = [...select.columns].map(([id, sql]) =>
      sql === columnName({ id }) ? sql : `${sql} AS ${columnName({ id })}`,
    );
    return this.subquery(selectSql(select, list), select.columns.keys(), select.depth);
  }

  /** Ready for another operator's clauses. */
  open(select: Select): Select {
    return select.computes || select.tail ? this.nest(select) : select;
  }

  /** Ready to stand in a join; only its left side may be a join itself. */
  joinable(select: Select, side: "left" | "right"): Select {
    const stands =
      select.source === "item" || (select.source === "join" && side === "left" && select.depth < MAX_DEPTH);
    return stands && select.where.length === 0 ? this.open(select) : this.nest(select);
  }

  statement(sql: string): string {
    return this.definitions.length === 0 ? sql : `WITH ${this.definitions.join(", ")} ${sql}`;
  }
}
