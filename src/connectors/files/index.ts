/** The `files` connector: a folder whose files are tables. docs/files.md says what it reads. */
import type { CatalogDefinition } from "../../spi/catalog.ts";
import type { ScanRequest } from "../../spi/connector.ts";
import { SkeinError } from "../../types/errors.ts";
import type { ConnectorFactory } from "../factory.ts";
import { findTable, schemaNames, tableNames } from "./layout.ts";
import { type FileScan, findUnreadable, openRanges } from "./source.ts";
import { type FileRange, splitsOf } from "./splits.ts";
import { tableStatistics } from "./statistics.ts";
import { folderStore, realRoot } from "./store.ts";
import { type Handle, Tables } from "./table.ts";

function rootOf({ name, properties }: CatalogDefinition): string {
  const root = properties["files.root"];
  if (!root)
    throw new SkeinError("CONFIGURATION_INVALID", `Catalog '${name}' needs files.root, the folder that it reads`);
  return realRoot(root);
}

const scanOf = ({ handle, splits, fields }: ScanRequest): FileScan => ({
  handle: handle as Handle,
  ranges: splits as readonly FileRange[],
  fields,
});

export const filesConnector: ConnectorFactory = {
  properties: ["files.root"],
  folders: (catalog) => [rootOf(catalog)],
  create(catalog, { kernel }) {
    const store = folderStore(rootOf(catalog));
    const tables = new Tables(store, kernel);
    return {
      metadata: {
        listSchemas: () => schemaNames(store),
        listTables: async (_, schema) => (await tableNames(store, schema))?.map((name) => ({ name, kind: "table" })),
        async getTable({ signal }, schema, name) {
          const entry = await findTable(store, schema, name);
          const table = entry && (await tables.current(entry, signal));
          return table && { kind: "table", columns: table.columns, handle: table.handle };
        },
      },
      statistics: {
        tableStatistics: async ({ signal }, handle, columns) =>
          tableStatistics({ store, kernel, signal }, tables.of(handle as Handle, signal), columns),
      },
      splits: {
        splits: async ({ signal, partitions }, handle, constraint) =>
          splitsOf(tables.of(handle as Handle, signal), constraint, partitions),
      },
      source: {
        open: (_, request) => openRanges(store, scanOf(request)),
        diagnose: ({ signal }, request) => findUnreadable(store, kernel, scanOf(request), signal),
      },
    };
  },
};
