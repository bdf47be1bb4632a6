import type { Column, ColumnId } from "../../plan/expression.ts";
import type { StageOutcome } from "../../plan/fragment.ts";
import { isJson, isNested, isText } from "../../types/sql-type.ts";
import { type ColumnEstimate, type Estimate, estimateOf, withRows } from "./estimate.ts";

/** Below this, a column's bytes are mostly its pages' headers. */
export const MIN_ROWS_TO_WEIGH = 1000;

/** A stage's estimate, corrected by what it wrote. */
export function correctEstimate(
  expected: Estimate | undefined,
  columns: readonly Column[],
  outcome: Pick<StageOutcome, "rows" | "columns">,
): Estimate {
  const rows = Math.max(outcome.rows, 1);
  const scaled = expected ? withRows(expected, rows) : { rows, columns: new Map() };
  const correctColumn = (column: Column): [ColumnId, ColumnEstimate] => {
    const estimate = estimateOf(column, scaled);
    const bytes =
      isText(column.type) || isNested(column.type) || column.type.kind === "varbinary" || isJson(column.type)
        ? outcome.columns.get(column.id)?.bytes
        : undefined;
    // More rows than were expected bring more of the values that had been thought filtered out.
    const distinct = Math.min(
      estimate.distinct * Math.max(1, rows / (expected?.rows || rows)),
      Math.max(estimate.domain, estimate.distinct),
    );
    return [
      column.id,
      { ...estimate, distinct, size: bytes !== undefined && rows >= MIN_ROWS_TO_WEIGH ? bytes / rows : estimate.size },
    ];
  };
  return { rows, columns: new Map(columns.map(correctColumn)) };
}
