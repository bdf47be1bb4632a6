import type { Connector, Metadata } from "../../spi/connector.ts";
import type { Json } from "../../types/json.ts";
import { type InlineTable, inlineConnector, isInlineHandle } from "../inline-tables.ts";

export interface AddedSchema {
  readonly name: string;
  /** Whether it is among the catalog's schemas, or only answers to its name. */
  readonly isListed: boolean;
  /** They are given the metadata of the whole catalog, themselves included. */
  tables(metadata: Metadata): Record<string, InlineTable>;
}

/** The catalog with a schema of inline tables. Any other tables that it has in that schema stay, if it is not listed. */
export function withSchema(inner: Connector, { name, isListed, tables }: AddedSchema): Connector {
  const metadata: Metadata = {
    async listSchemas(context) {
      return [...new Set([...(await inner.metadata.listSchemas(context)), ...(isListed ? [name] : [])])];
    },
    async listTables(context, schema) {
      const added = await own.metadata.listTables(context, schema);
      if (added && isListed) return added;
      const others = await inner.metadata.listTables(context, schema);
      return added
        ? [...added, ...(others ?? []).filter((table) => !added.some((ours) => ours.name === table.name))]
        : others;
    },
    async getTable(context, schema, table) {
      const added = await own.metadata.getTable(context, schema, table);
      return added || (schema === name && isListed) ? added : inner.metadata.getTable(context, schema, table);
    },
  };
  const own: Connector = inlineConnector({ [name]: tables(metadata) });
  const ownerOf = (handle: Json): Connector => (isInlineHandle(handle, name) ? own : inner);
  return {
    ...inner,
    metadata,
    statistics: {
      ...inner.statistics,
      tableStatistics: async (context, handle, columns) =>
        ownerOf(handle).statistics?.tableStatistics(context, handle, columns),
    },
    splits: { splits: (context, handle, ...rest) => ownerOf(handle).splits.splits(context, handle, ...rest) },
    source: {
      open: (context, request) => ownerOf(request.handle).source.open(context, request),
      verify: async (context, request) => ownerOf(request.handle).source.verify?.(context, request),
      diagnose: async (context, request) => ownerOf(request.handle).source.diagnose?.(context, request),
    },
  };
}
