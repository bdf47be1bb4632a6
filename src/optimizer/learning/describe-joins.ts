import { columnsIn, idsOf } from "../../plan/expression.ts";
import type { Join } from "../../plan/nodes.ts";
import { combine, hashBag, hashTagged } from "./hashes.ts";
import { hashRows, product, withCondition, withPredicates } from "./row-sets.ts";
import { endingCuts, mergeCuts, mergeTables, relationOver, type Subplan } from "./subplan.ts";
import { type ColumnTerms, closedTerm, hashesOf, termOver, termsOf } from "./terms.ts";

/** Its columns as they are seen from outside, where its relations do not show. */
function closedColumns({ rows, column }: Subplan): ColumnTerms {
  const hash = hashRows(rows);
  return (id) => {
    const term = column(id);
    return term && closedTerm(combine(hash, term.hash));
  };
}

/** A left, semi, anti or mark join is a condition on the side that it keeps, so it commutes with inner joins there. */
function describeAttachment(join: Join, kept: Subplan, other: Subplan): Pick<Subplan, "rows" | "column"> | undefined {
  const attached = closedColumns(other);
  const terms = termsOf(join.conditions, (id) => kept.column(id) ?? attached(id));
  if (!terms) return undefined;
  const type = join.type === "right" ? "left" : join.type.replace("right_", "");
  const ordered = terms.toSorted((a, b) => a.hash - b.hash);
  const match = termOver(hashTagged(type, hashRows(other.rows), hashBag(hashesOf(terms))), ordered);
  const added: ColumnTerms = (id) => {
    const term = attached(id);
    return term && { ...match, hash: combine(match.hash, term.hash) };
  };
  return {
    rows: type === "mark" ? kept.rows : withCondition(kept.rows, match),
    column: (id) => (id === join.mark?.id ? match : (kept.column(id) ?? added(id))),
  };
}

function describeFullJoin(join: Join, left: Subplan, right: Subplan): Subplan | undefined {
  const inLeft = closedColumns(left);
  const inRight = closedColumns(right);
  const column: ColumnTerms = (id) => inLeft(id) ?? inRight(id);
  const terms = termsOf(join.conditions, column);
  const sides = hashBag([hashRows(left.rows), hashRows(right.rows)]);
  return (
    terms && relationOver([left, right], hashTagged("full", sides, hashBag(hashesOf(terms))), (id) => column(id)?.hash)
  );
}

function describeRows(join: Join, left: Subplan, right: Subplan): Pick<Subplan, "rows" | "column"> | undefined {
  if (join.type === "full") return describeFullJoin(join, left, right);
  if (join.type.startsWith("right")) return describeAttachment(join, right, left);
  if (join.type !== "inner") return describeAttachment(join, left, right);
  const column: ColumnTerms = (id) => left.column(id) ?? right.column(id);
  const pairs = product(left.rows, right.rows);
  const rows = pairs && withPredicates(pairs, join.conditions, column);
  return rows && { rows, column };
}

/** The rows that its own dynamic filters dropped would have found no match, so it gives what it would without them. */
export function describeJoin(join: Join, left: Subplan, right: Subplan): Subplan | undefined {
  const described = describeRows(join, left, right);
  if (!described) return undefined;
  const { rows, column } = described;
  const joined = { rows, column, tables: mergeTables([left, right]), cuts: mergeCuts([left, right]) };
  if (joined.cuts.length === 0) return joined;
  const keys = idsOf(join.conditions.flatMap(columnsIn));
  return endingCuts(joined, ({ endsAt }) => typeof endsAt === "number" && keys.has(endsAt));
}
