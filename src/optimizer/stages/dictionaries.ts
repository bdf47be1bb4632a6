/**
 * Says when a stage writes its pieces with dictionaries. For texts that repeat, that takes no longer than writing them
 * out, and the reader hashes each only once. For numbers it takes longer, and the kernel has one setting for all columns.
 */

import type { Column } from "../../plan/expression.ts";
import { MAX_DICTIONARY_VALUES } from "../../plan/fragment.ts";
import { isText } from "../../types/sql-type.ts";
import { bytesPerRow, type Estimate, estimateOf } from "../stats/estimate.ts";

const MIN_PIECE_ROWS = 2000;
const MIN_REPEATS = 4;
/** Of a row's bytes. */
const MIN_REPEATED_SHARE = 1 / 3;

/** How many values the column's dictionary has in a piece of so many rows. Undefined if they are too many for one. */
export function dictionarySize(column: Column, estimate: Estimate, pieceRows: number): number | undefined {
  const { distinct } = estimateOf(column, estimate);
  const values = distinct * -Math.expm1(-pieceRows / distinct);
  return values <= MAX_DICTIONARY_VALUES ? values : undefined;
}

export function dictionariesPay(columns: readonly Column[], estimate: Estimate, pieces: number): boolean {
  const rows = estimate.rows / pieces;
  if (rows < MIN_PIECE_ROWS) return false;
  const repeated = columns.filter(
    (column) => isText(column.type) && (dictionarySize(column, estimate, rows) ?? rows) * MIN_REPEATS <= rows,
  );
  return repeated.length > 0 && bytesPerRow(estimate, repeated) >= MIN_REPEATED_SHARE * bytesPerRow(estimate, columns);
}
