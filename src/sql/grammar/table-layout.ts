import type { Position } from "../../types/errors.ts";
import type { Cursor } from "../cursor.ts";
import type { DistributedClause, DistributionClause, LayoutClause } from "../syntax/definitions.ts";
import type { PartitionBy } from "../syntax/partitions.ts";
import { syntaxError } from "../syntax-errors.ts";
import { identifier, identifierList } from "./names.ts";
import { partitionBy } from "./partitions.ts";

const STYLES = { even: "random", all: "replicated", auto: "auto" } as const;

type Style = keyof typeof STYLES | "key";

/** Greenplum's clause, if it comes next. */
export function distributedClause(cursor: Cursor): DistributedClause | undefined {
  const { at } = cursor;
  if (!cursor.accept("DISTRIBUTED")) return undefined;
  const how = cursor.expectOneOf("by", "randomly", "replicated");
  if (how === "by") return { kind: "hash", columns: identifierList(cursor), at };
  return { kind: how === "randomly" ? "random" : "replicated", at };
}

const acceptSortKey = (cursor: Cursor): boolean =>
  cursor.acceptAll("COMPOUND", "SORTKEY") || Boolean(cursor.accept("SORTKEY"));

/** What follows LAYOUT. */
export function layoutClause(cursor: Cursor): LayoutClause {
  const { at } = cursor;
  const name = identifier(cursor);
  const columns = cursor.sees("(") ? identifierList(cursor) : undefined;
  const distribution = distributedClause(cursor) ?? cursor.fail();
  const sortKey = acceptSortKey(cursor) ? identifierList(cursor) : [];
  return { name, columns, distribution, sortKey, at };
}

/** What follows Redshift's `ALTER TABLE t ALTER`. */
export function alteredDistribution(cursor: Cursor): DistributionClause {
  const { at } = cursor;
  if (cursor.expectOneOf("distkey", "diststyle") === "diststyle") {
    const style = distributionStyle(cursor);
    if (style !== "key") return { kind: STYLES[style], origin: "redshift", at };
    cursor.expect("DISTKEY");
  }
  return {
    kind: "hash",
    columns: [cursor.sees("(") ? cursor.parenthesized(identifier) : identifier(cursor)],
    origin: "redshift",
    at,
  };
}

function distributionStyle(cursor: Cursor): Style {
  return cursor.expectOneOf("key", "even", "all", "auto");
}

/** Gathers what a CREATE TABLE says about its layout, on columns and in clauses, and refuses contradictions. */
export class LayoutClauses {
  sortKey: readonly string[] | undefined;
  partitionBy: PartitionBy | undefined;
  layouts: readonly LayoutClause[] | undefined;
  /** The options that make no difference here, by name. */
  readonly ignored: string[] = [];
  private stated: DistributionClause | undefined;
  private style: { readonly name: Style; readonly at: Position } | undefined;

  /** Reads DISTKEY or SORTKEY after a column's type, if one comes next. */
  acceptColumnOption(cursor: Cursor, column: string): boolean {
    const { at } = cursor;
    if (cursor.accept("DISTKEY")) this.distribute({ kind: "hash", columns: [column], origin: "redshift", at });
    else if (cursor.accept("SORTKEY")) this.sort([column], at);
    else return false;
    return true;
  }

  /** Reads one of the table's clauses, if one comes next. */
  acceptClause(cursor: Cursor): boolean {
    const { at } = cursor;
    const distribution = distributedClause(cursor);
    if (distribution) {
      this.distribute(distribution);
    } else if (cursor.accept("DISTKEY")) {
      const columns = identifierList(cursor);
      if (columns.length > 1) throw syntaxError("DISTKEY takes one column; for several, use DISTRIBUTED BY", at);
      this.distribute({ kind: "hash", columns, origin: "redshift", at });
    } else if (cursor.acceptAll("PARTITION", "BY")) {
      if (this.partitionBy) throw syntaxError("PARTITION BY is given twice", at);
      this.partitionBy = partitionBy(cursor);
    } else if (cursor.acceptAll("LAYOUT")) {
      this.layouts = [...(this.layouts ?? []), layoutClause(cursor)];
    } else if (cursor.accept("DISTSTYLE")) {
      if (this.style) throw syntaxError("DISTSTYLE is given twice", at);
      this.style = { name: distributionStyle(cursor), at };
    } else if (acceptSortKey(cursor)) {
      if (!cursor.accept("AUTO")) this.sort(identifierList(cursor), at);
    } else if (cursor.acceptAll("INTERLEAVED", "SORTKEY")) {
      this.sort(identifierList(cursor), at);
      this.ignored.push("INTERLEAVED");
    } else {
      return false;
    }
    return true;
  }

  acceptClauses(cursor: Cursor): void {
    while (this.acceptClause(cursor));
  }

  distribution(): DistributionClause | undefined {
    const { stated, style } = this;
    if (!style) return stated;
    if (style.name === "key") {
      if (stated?.kind !== "hash") throw syntaxError("DISTSTYLE KEY needs a DISTKEY", style.at);
      return stated;
    }
    if (stated) throw syntaxError(`DISTSTYLE ${style.name.toUpperCase()} contradicts this distribution`, stated.at);
    return { kind: STYLES[style.name], origin: "redshift", at: style.at };
  }

  private distribute(distribution: DistributionClause): void {
    if (this.stated) throw syntaxError("The table's distribution is given twice", distribution.at);
    this.stated = distribution;
  }

  private sort(columns: readonly string[], at: Position): void {
    if (this.sortKey) throw syntaxError("The sort key is given twice; for several columns, use SORTKEY (a, b)", at);
    this.sortKey = columns;
  }
}
