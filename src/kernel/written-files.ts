import type { ColumnOutcome } from "../plan/fragment.ts";
import { isInteger, type SqlType } from "../types/sql-type.ts";
import { readWrittenFile } from "./internals.ts";
import type { KernelRow } from "./kernel.ts";

/** A file of a task's output. */
export interface WrittenPiece {
  readonly path: string;
  /** Set if the rows were partitioned. */
  readonly piece: number | undefined;
  readonly rows: number;
  readonly bytes: number;
  readonly columns: readonly ColumnOutcome[];
}

/** Dates outside the years 1000 to 9999 do not sort as their text does. */
const isPlainBound = (text: string, type: SqlType): boolean =>
  isInteger(type) || (type.kind === "date" && /^[1-9]\d{3}-\d\d-\d\d$/.test(text));

/**
 * Reads a row that `copyToFile` or `copyToPartitions` returns, for columns of these types. Only a plain file
 * shows how large their values are.
 */
export function writtenFile(row: KernelRow, types: readonly SqlType[], isPlain: boolean): WrittenPiece {
  const file = readWrittenFile(row);
  const columns = types.map((type, index): ColumnOutcome => {
    const { bytes: written, bounds } = file.column(`f${index}`);
    const bytes = isPlain ? written : undefined;
    return bounds?.every((bound) => isPlainBound(bound, type)) ? { bytes, min: bounds[0], max: bounds[1] } : { bytes };
  });
  const piece = file.partitionKeys.get("piece");
  return {
    path: file.path,
    piece: piece === undefined ? undefined : Number(piece),
    rows: file.rows,
    bytes: file.bytes,
    columns,
  };
}
