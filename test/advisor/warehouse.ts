import { afterAll, beforeAll } from "vitest";
import { quoteString } from "../../src/sql/quoting.ts";
import { startEngine } from "../support/engine.ts";

/** A number from 0 up to `range` that depends on the row `n` and the seed, and looks random. */
export const scattered = (seed, range) =>
  `abs(from_big_endian_64(xxhash64(to_big_endian_64(n * 1009 + ${seed}))) % ${range})`;

/** One engine for the file. Each call of the result gives a session in a new schema. */
export function useWarehouse(options = {}) {
  let engine;
  let schemas = 0;
  beforeAll(async () => {
    engine = await startEngine(options);
  });
  afterAll(() => engine.stop());
  return async () => {
    const schema = `s${++schemas}`;
    await engine.query(`CREATE SCHEMA ${schema}`);
    const query = engine.connect({ schema });
    const create = (name, rows, columns, clause = "DISTRIBUTED RANDOMLY") =>
      query(`CREATE TABLE ${name} AS SELECT ${columns} FROM generate_series(1, ${rows}) AS s (n) ${clause}`);
    async function advise(workload = undefined, ...others) {
      const options = [
        "format = 'json'",
        ...(workload === undefined ? [] : [`workload = ${quoteString(workload)}`]),
        ...others,
      ];
      const advice = JSON.parse((await query(`ADVISE DISTRIBUTION WITH (${options.join(", ")})`)).rows[0][0]);
      const named = advice.tables.map((table) => [table.table.split(".").at(-1), table]);
      const layouts = named.map(([name, { distribution }]) => [name, distribution.replace("DISTRIBUTED ", "")]);
      return { ...advice, of: Object.fromEntries(named), layouts: Object.fromEntries(layouts) };
    }
    const apply = async ({ statements }) => {
      for (const statement of ["START TRANSACTION", ...statements, "COMMIT"]) await query(statement);
    };
    return { schema, query, create, advise, apply, engine };
  };
}
