/** `skein backup` and `skein restore`. A backup is itself a warehouse, in a folder. */

import path from "node:path";
import { readEtcFolder } from "../config/etc-folder.ts";
import { counted } from "../config/units.ts";
import { copyWarehouse } from "../connectors/warehouse/copy.ts";
import { LOCATION, warehouseAt } from "../connectors/warehouse/location.ts";
import { filesOf, rowCount } from "../connectors/warehouse/model.ts";
import { allCatalogs } from "../server/catalogs.ts";
import { makeNodeFolder, removeFolder } from "../server/node-folder.ts";
import { present } from "../types/errors.ts";
import { engineOptions } from "./engine-options.ts";
import type { EngineFlags } from "./flags.ts";

export async function runCopy(
  direction: "backup" | "restore",
  folder: string,
  flags: Pick<EngineFlags, "data" | "etc">,
): Promise<number> {
  const { catalogs, dataFolder } = engineOptions({ ...flags, workers: 1 }, readEtcFolder(flags.etc));
  const catalog = present(allCatalogs(catalogs, dataFolder).find(({ name }) => name === "warehouse"));
  const host = { isCoordinator: true, dataFolder, cacheFolder: makeNodeFolder() };
  // Each file is read once, so none is kept.
  const live = warehouseAt({ ...catalog, properties: { ...catalog.properties, "s3.cache-size": "1MB" } }, host);
  const saved = warehouseAt({ ...catalog, properties: { [LOCATION]: path.resolve(folder) } }, host);
  try {
    const { relations } = await (direction === "backup" ? copyWarehouse(live, saved) : copyWarehouse(saved, live));
    const tables = [...relations.values()].filter(({ kind }) => kind === "table");
    const [rows, views] = [rowCount(tables.flatMap(filesOf)), relations.size - tables.length];
    const copied = `${counted(tables.length, "table")} with ${counted(rows, "row", String)}, and ${counted(views, "view")}`;
    process.stdout.write(`Copied ${copied}\n`);
    return 0;
  } finally {
    await Promise.all([live, saved].map(({ history }) => history.close()));
    await removeFolder(host.cacheFolder);
  }
}
