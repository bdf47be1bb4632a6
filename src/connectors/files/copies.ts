/** COPY from and to the catalog's files. One is written on the coordinator's disk, and put in its place when whole. */
import { randomUUID } from "node:crypto";
import { type FileTarget, refuseUnwritable, writeFileSql } from "../../kernel/files/writing.ts";
import type { Connector } from "../../spi/connector.ts";
import type { TableName } from "../../spi/writes.ts";
import { present, SkeinError } from "../../types/errors.ts";
import type { ConnectorHost } from "../factory.ts";
import { compressionOf, DEFAULT_SCHEMA, findTable, formatOf, isVisible, type TableEntry, tableName } from "./layout.ts";
import { alreadyThere, type Entry, type FileStore } from "./stores/store.ts";
import type { Tables } from "./table.ts";

export const ALLOW_WRITES = "files.allow-writes";

/** Only a path that names a table is taken, so it cannot lead out of the root, or around the access rules. */
function placeOf(given: string): { schema: string; entry: Entry } {
  const path = given.replace(/^\.\/|\/$/g, "");
  const [name = "", folder = DEFAULT_SCHEMA, ...above] = path.split("/").reverse();
  if (above.length > 0 || ![folder, name].every((part) => /^[^\\:\p{Cc}]+$/u.test(part) && isVisible({ name: part }))) {
    const reason = `COPY takes NAME or FOLDER/NAME under the catalog's root, neither starting with . or _`;
    throw new SkeinError("INVALID_ARGUMENTS", reason);
  }
  return { schema: folder.toLowerCase(), entry: { name, path, isFolder: !formatOf(name) } };
}

function tableNames(path: string): [TableName, TableName] {
  const { schema, entry } = placeOf(path);
  return [
    { schema, name: tableName(entry) },
    { schema, name: entry.name.toLowerCase() },
  ];
}

function targetOf(name: string): FileTarget {
  const [format, compression] = [formatOf(name), compressionOf(name)];
  if (!format || !/^.+\.(parquet|(csv|tsv|json|jsonl|ndjson)(\.gz|\.zst)?)$/i.test(name)) {
    const reason = `The name '${name}' must end in .parquet, or in .csv, .tsv, .json or .jsonl and perhaps .gz or .zst`;
    throw new SkeinError("INVALID_ARGUMENTS", reason);
  }
  const is = (extension: string): boolean => new RegExp(`\\.${extension}(\\.gz|\\.zst)?$`, "i").test(name);
  return { format, compression, delimiter: is("tsv") ? "\t" : ",", isArray: is("json") };
}

export function fileCopies(
  catalog: string,
  allowsWrites: boolean,
  store: FileStore,
  tables: Tables,
  { kernel, staging }: ConnectorHost,
): Pick<Connector, "copies" | "sink"> {
  /** The statement that writes each file under way, given its rows. */
  const open = new Map<string, (rows: string) => string>();

  /** In any letter case, but with its whole name: `a.csv` is not `a.csv.json`. */
  async function entryAt(path: string, signal: AbortSignal): Promise<TableEntry | undefined> {
    const { schema, entry } = placeOf(path);
    const name = entry.name.toLowerCase();
    const found = await findTable(store, schema, name, signal);
    return found?.name.toLowerCase() === name ? found : undefined;
  }

  return {
    copies: {
      tableNames,

      async read({ signal }, path, types) {
        const found = await entryAt(path, signal);
        const table = found && (await tables.current(found, signal, types));
        if (table) return { kind: "table", columns: table.columns, handle: table.handle };
        throw new SkeinError("TABLE_NOT_FOUND", `Catalog '${catalog}' has no table at ${path}`);
      },

      async write(context, path, { columns, isOrdered, overwrite }) {
        if (!allowsWrites) {
          throw new SkeinError("PERMISSION_DENIED", `Catalog '${catalog}' is read-only without ${ALLOW_WRITES}=true`);
        }
        const { signal } = context;
        const { entry } = placeOf(path);
        const target = targetOf(entry.name);
        refuseUnwritable(columns, target);
        const existing = await entryAt(path, signal);
        if (existing && (!overwrite || existing.isFolder)) throw alreadyThere(existing.path);
        const [handle, staged] = [randomUUID(), staging.newPath(context)];
        open.set(handle, (rows) => writeFileSql(rows, columns, isOrdered, staged, target));
        signal.addEventListener("abort", () => open.delete(handle), { once: true });
        return {
          destination: { handle, placement: { kind: "coordinator" } },
          commit: () => store.put((existing ?? entry).path, staged, overwrite, signal),
        };
      },
    },
    sink: {
      async write({ signal }, { handle, rows }) {
        const [result] = await kernel.run(present(open.get(handle as string))(rows), { signal });
        return { rows: Number(present(result).Count), written: null };
      },
    },
  };
}
