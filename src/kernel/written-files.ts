import type { ColumnOutcome } from "../plan/fragment.ts";
import { isInteger, type SqlType } from "../types/sql-type.ts";
import type { KernelRow } from "./kernel.ts";

export interface WrittenFile {
  readonly path: string;
  /** Set if the rows were partitioned. */
  readonly piece: number | undefined;
  readonly rows: number;
  readonly bytes: number;
  readonly columns: readonly ColumnOutcome[];
}

type Entries<V> = readonly { readonly key: string; readonly value: V }[] | null;

const mapOf = <V>(entries: Entries<V> | undefined): Map<string, V> =>
  new Map(entries?.map(({ key, value }) => [key, value]));

/** Dates outside the years 1000 to 9999 do not sort as their text does. */
const isPlainBound = (text: string | undefined, type: SqlType): boolean =>
  text !== undefined && (isInteger(type) || (type.kind === "date" && /^[1-9]\d{3}-\d\d-\d\d$/.test(text)));

/** Reads a row of what `COPY ... (RETURN_STATS)` gives for columns `f0`, `f1`, ... of these types. */
export function writtenFile(row: KernelRow, types: readonly SqlType[]): WrittenFile {
  const statistics = mapOf(row.column_statistics as Entries<Entries<string>>);
  const columns = types.map((type, index): ColumnOutcome => {
    // A nested column has an entry for each of its leaves.
    const own = statistics.get(`"f${index}"`);
    const leaves = own
      ? [own]
      : [...statistics].flatMap(([name, leaf]) => (name.startsWith(`"f${index}".`) ? [leaf] : []));
    const bytes = leaves.reduce((sum, leaf) => sum + Number(mapOf(leaf).get("column_size_bytes") ?? 0), 0);
    const [min, max] = [mapOf(own).get("min"), mapOf(own).get("max")];
    return isPlainBound(min, type) && isPlainBound(max, type) ? { bytes, min, max } : { bytes };
  });
  const piece = mapOf(row.partition_keys as Entries<string>).get("piece");
  return {
    path: String(row.filename),
    piece: piece === undefined ? undefined : Number(piece),
    rows: Number(row.count),
    bytes: Number(row.file_size_bytes),
    columns,
  };
}
