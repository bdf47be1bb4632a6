/** Tables whose few rows the coordinator makes in memory. Their one split carries the rows. */
import { constantRelation } from "../kernel/relations.ts";
import type { Constraint } from "../plan/constraint.ts";
import type { Connector, StatementContext } from "../spi/connector.ts";
import { present } from "../types/errors.ts";
import type { Json } from "../types/json.ts";
import { arrayOf, BIGINT, BOOLEAN, type SqlType, timestamptz, VARCHAR } from "../types/sql-type.ts";
import type { Value } from "../types/values.ts";

export type InlineRow = Readonly<Record<string, Value | number | undefined>>;

export interface InlineTable {
  readonly columns: Readonly<Record<string, SqlType>>;
  /** Columns that `*` leaves out, as it does any whose name starts with `$`. */
  readonly hidden?: readonly string[];
  /** It may leave out rows that the constraint rules out. A value that is left out is NULL. */
  rows(context: StatementContext, constraint: Constraint): readonly InlineRow[] | Promise<readonly InlineRow[]>;
}

const SHORT_TYPES: Readonly<Record<string, SqlType>> = {
  text: VARCHAR,
  int: BIGINT,
  bool: BOOLEAN,
  moment: timestamptz(3),
  "text[]": arrayOf(VARCHAR),
  "int[]": arrayOf(BIGINT),
};

/** Columns from a list such as `name size:int`, where a bare name is text. */
export function parseColumns(list: string): InlineTable["columns"] {
  const pairs = list.split(/\s+/).map((column) => column.split(":"));
  return Object.fromEntries(pairs.map(([name, type = "text"]) => [name, present(SHORT_TYPES[type])]));
}

export const emptyTable = (columns: string): InlineTable => ({ columns: parseColumns(columns), rows: () => [] });

/** Tables by schema and name. */
export type InlineSchemas = Readonly<Record<string, Readonly<Record<string, InlineTable>>>>;

type Handle = { readonly inline: readonly [schema: string, table: string] };

export const isInlineHandle = (handle: Json, schema: string): boolean =>
  (handle as Partial<Handle> | null)?.inline?.[0] === schema;

/** Whether a row with this text in the column can matter. */
export const admits = (constraint: Constraint, column: string, value: string): boolean =>
  (constraint.get(column) ?? []).every(({ values }) => !values || values.includes(value));

export function inlineConnector(definitions: InlineSchemas): Connector {
  const schemas = new Map(Object.entries(definitions).map(([name, tables]) => [name, new Map(Object.entries(tables))]));
  const tableOf = (handle: Json): InlineTable => {
    const [schema, name] = (handle as Handle).inline;
    return present(schemas.get(schema)?.get(name));
  };
  const asValue = (value: InlineRow[string]): Value => (typeof value === "number" ? String(value) : (value ?? null));
  return {
    metadata: {
      listSchemas: async () => [...schemas.keys()],
      listTables: async (_, schema) =>
        schemas.has(schema)
          ? [...present(schemas.get(schema)).keys()].map((name) => ({ name, kind: "table" }))
          : undefined,
      async getTable(_, schema, name) {
        const table = schemas.get(schema)?.get(name);
        if (!table) return undefined;
        const columns = Object.entries(table.columns).map(([column, type]) => ({
          name: column,
          type,
          hidden: column.startsWith("$") || table.hidden?.includes(column),
        }));
        return { kind: "table", columns, handle: { inline: [schema, name] }, layout: { kind: "inline" } };
      },
    },
    splits: {
      async splits(context, handle, constraint) {
        const { columns, rows } = tableOf(handle);
        const data = (await rows(context, constraint)).map((row) =>
          Object.keys(columns).map((column) => asValue(row[column])),
        );
        return data.length > 0 ? [{ data, weight: 1 }] : [];
      },
    },
    source: {
      async open(_, { handle, splits, fields }) {
        const positions = fields.map(({ name }) => Object.keys(tableOf(handle).columns).indexOf(name));
        const rows = (splits as Value[][][]).flat().map((row) => positions.map((position) => row[position] ?? null));
        return [
          constantRelation(
            fields.map(({ type }) => type),
            rows,
          ),
        ];
      },
    },
  };
}
