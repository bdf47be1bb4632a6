/** What the footers of Parquet files say. */
import { present } from "../../types/errors.ts";
import type { Kernel } from "../kernel.ts";
import { quotePath, readParquet } from "../relations.ts";
import type { FileShape } from "./shape.ts";
import { storedColumn } from "./stored-types.ts";

/** One column of one row group. Of a nested column, only the size is known. */
export interface Chunk {
  /** Encoded, but not compressed. */
  readonly bytes: number;
  readonly nulls?: number;
  readonly distinct?: number;
  /** Bounds of every value but NaN, as the kernel prints them. */
  readonly min?: string;
  readonly max?: string;
}

export interface RowGroup {
  readonly rows: number;
  /** In the order of the shape's columns. */
  readonly chunks: readonly Chunk[];
}

export interface Footer {
  readonly shape: FileShape;
  readonly groups: readonly RowGroup[];
}

type SchemaElement = [name: string, type: string | null, children: number | null];
type Leaf = [
  group: number,
  rows: number,
  bytes: number,
  nulls: number | null,
  distinct: number | null,
  min: string | null,
  max: string | null,
];

/** The older fields were compared as signed bytes, which is right only for plain numbers. */
const bound = (end: "min" | "max"): string =>
  `coalesce(c.stats_${end}_value, CASE WHEN c.type IN ('INT32', 'INT64') THEN c.stats_${end} END)`;

export const SCHEMA_ELEMENTS = "to_json([json_array(e.name, e.duckdb_type, e.num_children) FOR e IN parquet_schema])";

const footersSql = (paths: readonly string[]): string => `
  SELECT parquet_file_metadata[1].file_name AS path,
    ${SCHEMA_ELEMENTS} AS elements,
    to_json([
      json_array(c.row_group_id, c.row_group_num_rows, c.total_uncompressed_size, c.stats_null_count,
        c.stats_distinct_count, ${bound("min")}, ${bound("max")})
      FOR c IN parquet_metadata
    ]) AS leaves
  FROM parquet_full_metadata([${paths.map(quotePath).join(", ")}])`;

interface TopColumn {
  readonly name: string;
  readonly type: string;
  readonly leaves: number;
  readonly isNested: boolean;
}

/** A footer lists its schema depth first, starting with the root. */
export function topColumns(elements: readonly SchemaElement[]): TopColumn[] {
  const columns: TopColumn[] = [];
  for (let next = 1; next < elements.length; ) {
    const [name, type, children] = present(elements[next]);
    let leaves = 0;
    for (let open = 1; open > 0; open--) {
      const below = present(elements[next++])[2] ?? 0;
      open += below;
      if (below === 0) leaves++;
    }
    columns.push({ name, type: type ?? "", leaves, isNested: Boolean(children) || Boolean(type?.endsWith("]")) });
  }
  return columns;
}

/** Nanoseconds are rounded when they are read, so their bounds are moved outward. */
function wholeSeconds(min: string, max: string): Pick<Chunk, "min" | "max"> {
  const nextSecond = new Date(Date.parse(`${max.slice(0, 19).replace(" ", "T")}Z`) + 1000);
  return { min: min.slice(0, 19), max: nextSecond.toJSON()?.slice(0, 19).replace("T", " ") };
}

function rowGroups(columns: readonly TopColumn[], leaves: readonly Leaf[]): RowGroup[] {
  const groups: RowGroup[] = [];
  for (let next = 0; next < leaves.length; ) {
    const rows = present(leaves[next])[1];
    const chunks = columns.map((column): Chunk => {
      const own = leaves.slice(next, next + column.leaves);
      next += column.leaves;
      const bytes = own.reduce((sum, leaf) => sum + leaf[2], 0);
      if (column.isNested) return { bytes };
      const [, , , nulls, distinct, min, max] = present(own[0]);
      const counts = { bytes, nulls: nulls ?? undefined, distinct: distinct ?? undefined };
      if (min === null || max === null) return counts;
      return column.type === "TIMESTAMP_NS" ? { ...counts, ...wholeSeconds(min, max) } : { ...counts, min, max };
    });
    groups.push({ rows, chunks });
  }
  return groups;
}

/** The footers of `paths`, in order. */
export async function readFooters(kernel: Kernel, paths: readonly string[], signal: AbortSignal): Promise<Footer[]> {
  const shapes = new Map<string, FileShape>();
  const footers = new Map<string, Footer>();
  for (const row of await kernel.run(footersSql(paths), { signal })) {
    const path = String(row.path);
    const columns = topColumns(JSON.parse(String(row.elements)));
    const signature = JSON.stringify(columns);
    const shape = shapes.get(signature) ?? {
      signature,
      reader: { format: "parquet" },
      columns: (await kernel.describe(readParquet([path]))).map(({ name, type }) => storedColumn(name, type)),
    };
    shapes.set(signature, shape);
    footers.set(path, { shape, groups: rowGroups(columns, JSON.parse(String(row.leaves)) ?? []) });
  }
  return paths.map((path) => present(footers.get(path), `the footer of ${path}`));
}
