/**
 * Skein's own tables: immutable Parquet files, listed in a metadata store that only the coordinator opens.
 * `catalog/` holds snapshots and commits, `files/` what is in a file, and `reading/` and `writing/` the interfaces.
 */
import { resolve } from "node:path";
import type { CatalogDefinition } from "../../spi/catalog.ts";
import { folderStore } from "../../storage/folder-store.ts";
import { SkeinError } from "../../types/errors.ts";
import type { ConnectorFactory } from "../factory.ts";
import { embeddedStore } from "./catalog/embedded-store.ts";
import { History } from "./catalog/history.ts";
import { Sessions } from "./catalog/sessions.ts";
import { warehouseSink } from "./files/sink.ts";
import { warehouseReader, warehouseSource } from "./reading/reader.ts";
import { Writer } from "./writing/writer.ts";

const LOCATION = "warehouse.location";

function locationOf({ name, properties }: CatalogDefinition): string {
  const location = properties[LOCATION];
  if (location && !/^\w+:\/\//.test(location)) return resolve(location);
  throw new SkeinError("CONFIGURATION_INVALID", `Catalog '${name}' needs a folder as its ${LOCATION}`);
}

export const warehouseConnector: ConnectorFactory = {
  properties: [LOCATION],
  folders: (catalog) => [locationOf(catalog)],
  create(catalog, { kernel }) {
    const location = locationOf(catalog);
    const files = folderStore(location);
    const sessions = new Sessions(new History(files, embeddedStore(location, files)));
    const writer = new Writer(kernel, sessions);
    return {
      ...warehouseReader(kernel, files, sessions),
      source: warehouseSource(kernel, files),
      sink: warehouseSink(kernel, files),
      loader: writer,
      manager: writer,
      close: () => sessions.close(),
    };
  },
};
