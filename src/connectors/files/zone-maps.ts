/** What is known of one column in each row group, whether it is stored, missing or the name of a folder. */
import type { RowGroup } from "../../formats/format.ts";
import { present } from "../../types/errors.ts";
import type { SqlType } from "../../types/sql-type.ts";
import { type Bounds, chunkBounds } from "./bounds.ts";
import type { FilesTable, TableFile } from "./table.ts";

export interface Zone {
  readonly rows: number;
  readonly nulls?: number;
  readonly distinct?: number;
  readonly bytes?: number;
  readonly bounds?: Bounds;
}

export function zoneReader(table: FilesTable, name: string, type: SqlType): (file: TableFile, group: RowGroup) => Zone {
  if (table.handle.partitionKeys.includes(name)) {
    return ({ partition }, { rows }) => {
      const value = partition.get(name) ?? null;
      return value === null ? { rows, nulls: rows } : { rows, nulls: 0, bounds: { min: value, max: value } };
    };
  }
  const places = new Map(
    table.schemas.map((schema) => [schema, schema.columns.findIndex((column) => column.name === name)]),
  );
  return ({ schema }, { rows, chunks }) => {
    const place = present(places.get(schema));
    const column = schema.columns[place];
    const chunk = chunks[place];
    if (!column) return { rows, nulls: rows };
    if (!chunk) return { rows };
    const { nulls, distinct, bytes } = chunk;
    return { rows, nulls, distinct, bytes, bounds: chunkBounds(chunk, column.type, type) };
  };
}
