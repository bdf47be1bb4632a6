/** The `files` connector: a folder, or a prefix in S3, whose files are tables. docs/files.md says what it reads. */

import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { memoize } from "../../plan/expression.ts";
import type { CatalogDefinition } from "../../spi/catalog.ts";
import type { ScanRequest, StatementContext, TableMetadata } from "../../spi/connector.ts";
import { splitSuffix } from "../../spi/history.ts";
import { withPathColumn } from "../../spi/path-column.ts";
import { isS3, S3_PROPERTIES, s3Settings } from "../../storage/s3-settings.ts";
import { SkeinError } from "../../types/errors.ts";
import type { ConnectorFactory } from "../factory.ts";
import { requireUnchanged } from "./changes.ts";
import { ALLOW_WRITES, fileCopies } from "./copies/index.ts";
import { withLakeReaders } from "./lake-readers.ts";
import { findTableOfAnyFormat, refuseForeignTable, schemaNames, tableName, tableNames } from "./layout.ts";
import { ReplicaResolver } from "./replicas.ts";
import { withRememberedListings } from "./root/catalog-root.ts";
import { folderRoot, realRoot } from "./root/folder-root.ts";
import { s3Root } from "./root/s3-root.ts";
import { type FileScan, findUnreadable, openRanges } from "./source.ts";
import { divideSplit, type FileRange, splitsOf } from "./splits.ts";
import { tableStatistics } from "./statistics.ts";
import { type FileAccess, type FilesHandle, TableCache } from "./table.ts";

function rootOf({ name, properties }: CatalogDefinition): string {
  const root = properties["files.root"];
  if (!root)
    throw new SkeinError("CONFIGURATION_INVALID", `Catalog '${name}' needs files.root, the folder that it reads`);
  return isS3(root) ? root : realRoot(root);
}

const scanOf = ({ handle, splits, fields }: ScanRequest): FileScan => ({
  handle: handle as FilesHandle,
  ranges: splits as readonly FileRange[],
  fields,
});

export const filesConnector: ConnectorFactory = {
  properties: ["files.root", ALLOW_WRITES, ...S3_PROPERTIES],
  folders: (catalog) => [rootOf(catalog)].filter((root) => !isS3(root)),
  create(catalog, host) {
    const { kernel, cacheFolder, privatePlaces } = host;
    const { name: catalogName, properties } = catalog;
    const root = rootOf(catalog);
    const store = isS3(root)
      ? s3Root(catalogName, s3Settings(catalogName, root, properties), join(cacheFolder, catalogName), privatePlaces)
      : folderRoot(root, privatePlaces, host.isCoordinator && properties[ALLOW_WRITES] === "true");
    const access: FileAccess = {
      store,
      root: root.replace(/\/+$/, ""),
      kernel,
      scratchFolder: cacheFolder,
      origin: randomUUID(),
    };
    const replicas = new ReplicaResolver(store, access.origin);
    const localScan = (context: StatementContext, request: ScanRequest): Promise<FileScan> =>
      replicas.resolve(context, scanOf(request));
    const tables = new TableCache(access);
    const rootOfStatement = memoize((_: AbortSignal) => withRememberedListings(store));
    const allowsWrites = properties[ALLOW_WRITES] ?? "false";
    if (allowsWrites !== "true" && allowsWrites !== "false")
      throw new SkeinError("CONFIGURATION_INVALID", `Catalog '${catalogName}': ${ALLOW_WRITES} must be true or false`);
    const lakeCatalog = { name: catalogName, root, properties, store, kernel, scratchFolder: cacheFolder };
    const { getLakeTable, getMetadataTable, ...readers } = withLakeReaders(lakeCatalog, {
      statistics: {
        tableStatistics: async ({ signal }, handle, columns) => ({
          ...(await tableStatistics({ ...access, signal }, tables.of(handle as FilesHandle, signal), columns)),
          version: { id: (handle as FilesHandle).version },
        }),
      },
      splits: {
        splits: async ({ signal, partitions }, handle, constraint) =>
          splitsOf(tables.of(handle as FilesHandle, signal), constraint, partitions, store.isRemote),
        divide: (handle, split, rows) => divideSplit(handle as FilesHandle, split, rows),
      },
      source: {
        open: async (context, request) =>
          openRanges({ ...access, signal: context.signal }, await localScan(context, request)),
        verify: async (context, request) =>
          requireUnchanged(store, (await localScan(context, request)).ranges, context.signal),
        diagnose: async (context, request) =>
          findUnreadable({ ...access, signal: context.signal }, await localScan(context, request)),
      },
    });
    async function findMetadataTable(
      context: StatementContext,
      schema: string,
      name: string,
    ): Promise<TableMetadata | undefined> {
      const { base, suffix } = splitSuffix(name);
      const entry = suffix && (await findTableOfAnyFormat(store, schema, base, context.signal));
      const table = entry && "format" in entry ? await getMetadataTable(context, entry, suffix) : undefined;
      return table && { ...table, usualName: base };
    }
    return {
      ...fileCopies(catalogName, access, allowsWrites === "true", tables, host),
      metadata: {
        listSchemas: ({ signal }) => schemaNames(store, signal),
        listTables: async ({ signal }, schema) =>
          (await tableNames(store, schema, signal))?.map((name) => ({ name, kind: "table" })),
        async getTable(context, schema, name) {
          const entry = await findTableOfAnyFormat(rootOfStatement(context.signal), schema, name, context.signal);
          if (!entry) {
            await refuseForeignTable(store, schema, name, context.signal);
            return findMetadataTable(context, schema, name);
          }
          if ("format" in entry) return getLakeTable(context, entry);
          const table = await tables.current(entry, context.signal);
          if (!table) return undefined;
          return {
            kind: "table",
            columns: withPathColumn(table.columns),
            handle: table.handle,
            usualName: tableName(entry),
          };
        },
        async getTableAt(context, schema, name, version) {
          const entry = await findTableOfAnyFormat(store, schema, name, context.signal);
          return entry && "format" in entry ? getLakeTable(context, entry, version) : undefined;
        },
      },
      ...readers,
      hasRepeatableSplits: true,
      close: store.close,
    };
  },
};
