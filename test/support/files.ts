import { afterAll } from "vitest";
import { kernelInFolder } from "./connector.ts";
import { startEngine } from "./engine.ts";

/** An engine whose default schema is a new folder of files, until the test file ends. */
export async function engineOnFiles(workers = 1) {
  const files = await kernelInFolder();
  const catalogs = [
    { name: "files", connector: "files", properties: { "files.root": files.folder, "files.allow-writes": "true" } },
  ];
  const engine = await startEngine({ workers, catalogs, session: { catalog: "files", schema: "default" } });
  afterAll(engine.stop);
  let tables = 0;

  /** Saves a file as a new table, with these options beside it, and returns the table's name. */
  function save(content, { extension = "csv", options = "" } = {}) {
    const name = `t${tables++}`;
    files.write(`${name}.${extension}`, content);
    if (options) files.write(`${name}.properties`, options);
    return name;
  }

  /** The whole of a table: its columns as `name type`, and its rows in the order of the first column. */
  async function contents(table) {
    const { names, types, rows } = await engine.query(`SELECT * FROM ${table} ORDER BY 1`);
    return { columns: names.map((name, index) => `${name} ${types[index]}`), rows };
  }

  return { ...files, query: engine.query, save, contents, read: (content, how) => contents(save(content, how)) };
}
