/** Random writes and ALTERs, after each of which every layout must hold exactly its table's rows. */
import fc from "fast-check";
import { afterAll, expect, test } from "vitest";
import { startEngine } from "../../support/engine.ts";
import { eraseHistory, layoutDifferences, numbers, SEED, STRESS, sessionOf, versionsOf } from "./warehouse.ts";

const engine = await startEngine({ workers: STRESS > 1 ? 2 : 1 });
afterAll(engine.stop);
const session = sessionOf(engine.query);

const STEPS = 8;

/** Many are equal without being identical. */
const VALUES = {
  d: ["0e0", "-0e0", "nan()", "1.5e0", "NULL"],
  s: ["'a'", "'a '", "''", "NULL"],
  z: ["TIMESTAMP '2024-01-01 12:00:00 UTC'", "TIMESTAMP '2024-01-01 13:00:00 +01:00'", "NULL"],
  a: ["ARRAY[0e0]", "ARRAY[-0e0]", "ARRAY[NULL, nan()]", "NULL"],
  m: ["MAP(ARRAY[1, 2], ARRAY[0, 0])", "MAP(ARRAY[2, 1], ARRAY[0, 0])", "NULL"],
};
const COLUMNS =
  "k int, p int, g int, d double, s varchar, z timestamp(0) with time zone, a array(double), m map(int, int)";
const pick = (list, n) =>
  `CASE (${n}) % ${list.length} ${list.map((value, index) => `WHEN ${index} THEN ${value}`).join(" ")} END`;
const rowsFrom = (n, count) =>
  `SELECT n k, n % 4 p, n % 3 g, ${Object.entries(VALUES).map(([name, list], index) => `${pick(list, `n / ${index + 1}`)} ${name}`)}
   FROM ${numbers(n, n + count - 1)}`;
const insert = (t, n, count) => `INSERT INTO ${t} (k, p, g, ${Object.keys(VALUES)}) ${rowsFrom(n, count)}`;

const LAYOUTS = [
  "(g, d) DISTRIBUTED BY (d) SORTKEY (d)",
  "DISTRIBUTED BY (s, g)",
  "(z, s) DISTRIBUTED REPLICATED SORTKEY (z)",
  "(a, m) DISTRIBUTED RANDOMLY",
  "(k, s) DISTRIBUTED BY (k) SORTKEY (s, k)",
];

const COMMON = [
  (t, n) => [`INSERT INTO ${t} (k, p, g, d) VALUES (${n}, ${n % 4}, 1, -0e0)`],
  (t, n) => [insert(t, n, 12)],
  (t, n) => [insert(t, n, 700)],
  (t, n) => [`DELETE FROM ${t} WHERE k = ${n}`],
  (t, n) => [`DELETE FROM ${t} WHERE k % 3 = ${n % 3}`],
  (t, n) => [`DELETE FROM ${t} WHERE p = ${n % 4}`],
  (t, n) => [`UPDATE ${t} SET d = ${pick(VALUES.d, "k + 1")} WHERE k % 5 = ${n % 5}`],
  (t, n) => [`UPDATE ${t} SET p = (p + 1) % 4, s = CAST(random(3) AS varchar) WHERE k % 7 = ${n % 7}`],
  (t, n) => [
    `MERGE INTO ${t} t USING (${rowsFrom(n, 9)}) o ON t.k = o.k WHEN MATCHED AND t.g = 0 THEN DELETE
     WHEN MATCHED THEN UPDATE SET z = o.z, a = o.a WHEN NOT MATCHED THEN INSERT (k, p, m) VALUES (o.k, o.p, o.m)`,
  ],
  (t, n) => [
    `WITH gone AS (DELETE FROM ${t} WHERE k % 4 = ${n % 4} RETURNING k, p, d) INSERT INTO ${t} (k, p, d) SELECT k, p, -d FROM gone`,
  ],
  (t, n) => [
    "START TRANSACTION",
    insert(t, n, 5),
    "SAVEPOINT s",
    `DELETE FROM ${t} WHERE g = 1`,
    "ROLLBACK TO SAVEPOINT s",
    `DELETE FROM ${t} WHERE k = ${n}`,
    "COMMIT",
  ],
  (t, n) => [`TRUNCATE TABLE ${t}`, insert(t, n, 30)],
  (t) => [`ALTER TABLE ${t} EXECUTE optimize`],
  (t, n) => [`ALTER TABLE ${t} SET DISTRIBUTED ${["RANDOMLY", "REPLICATED", "BY (g)"][n % 3]}`],
  (t) => [`ALTER TABLE ${t} SET WITH (REORGANIZE=true)`],
  (t, n) => [`ALTER TABLE ${t} DROP COLUMN IF EXISTS x, ADD COLUMN x int ${n % 2 ? "DEFAULT random(9)" : ""}`],
  (t, n) => [`ALTER TABLE ${t} ALTER COLUMN g TYPE ${n % 2 ? "bigint" : "int"} USING (g + 1) % 3`],
  (t) => [`ALTER TABLE ${t} RENAME COLUMN s TO y`, `ALTER TABLE ${t} RENAME COLUMN y TO s`],
  (t, n) => [
    `ALTER TABLE ${t} DROP LAYOUT IF EXISTS l${n % 5}`,
    `ALTER TABLE ${t} ADD LAYOUT l${n % 5} ${LAYOUTS[n % 5]}`,
  ],
  (t) => [`DROP TABLE ${t}`, `UNDROP TABLE ${t}`],
  (t, n, versions) => [`RESTORE TABLE ${t} TO VERSION AS OF ${versions[n % versions.length]}`],
  (t) => [eraseHistory(t)],
];

const KINDS = {
  automatic: {
    clause: "",
    steps: [(t, n) => [`ALTER TABLE ${t} SET PROPERTIES partitioning = ARRAY[${["'p'", "'p', 'day(z)'", ""][n % 3]}]`]],
  },
  declared: {
    clause: "PARTITION BY LIST (p) (PARTITION one VALUES (1), DEFAULT PARTITION rest)",
    steps: [
      (t, n) => [
        `ALTER TABLE ${t} DROP PARTITION IF EXISTS two`,
        insert(t, n, 8),
        `ALTER TABLE ${t} SPLIT DEFAULT PARTITION AT (2) INTO (PARTITION two, DEFAULT PARTITION)`,
      ],
      (t) => [`ALTER TABLE ${t} TRUNCATE PARTITION one`],
      (t, n) => [
        `UPDATE ${t}_1_prt_rest SET g = 2 WHERE k % 2 = ${n % 2}`,
        `INSERT INTO ${t}_1_prt_one (k, p) VALUES (${n}, 1)`,
      ],
      (t, n) => [
        `CREATE OR REPLACE TABLE other (LIKE ${t} INCLUDING ALL)`,
        `INSERT INTO other (k, p) VALUES (${n}, 1)`,
        `ALTER TABLE ${t} EXCHANGE PARTITION one WITH TABLE other`,
      ],
    ],
  },
};

test.each(Object.keys(KINDS))(
  "layouts follow a table with %s partitions",
  { timeout: 120_000 * STRESS },
  async (kind) => {
    const { clause, steps } = KINDS[kind];
    const all = [...COMMON, ...steps, ...steps];
    const runs = fc.sample(
      fc.noBias(fc.array(fc.tuple(fc.nat(all.length - 1), fc.nat(59)), { minLength: STEPS, maxLength: STEPS })),
      {
        seed: SEED * 100 + kind.length,
        numRuns: STRESS,
      },
    );
    for (const [index, run] of runs.entries()) {
      const t = `${kind}${index}`;
      const layouts = LAYOUTS.map((layout, number) => `LAYOUT l${number} ${layout}`);
      await session.run(`CREATE TABLE ${t} (${COLUMNS}) ${clause} ${layouts.join(" ")}`, insert(t, 0, 60));
      const seen = new Map();
      for (const [step, n] of run) {
        const statements = all[step](t, n, await versionsOf(session, t));
        await session.run(...statements);
        const listed = await session.rows(`SELECT name, columns FROM "${t}$layouts"`);
        expect(await layoutDifferences(session, t, undefined, listed), statements.join("; ")).toEqual([]);
        seen.set((await versionsOf(session, t)).at(-1), listed);
      }
      const present = (await session.rows(`SELECT name FROM "${t}$layouts"`)).flat();
      for (const version of (await versionsOf(session, t)).filter((each) => seen.has(each)).slice(-4)) {
        const listed = seen.get(version).filter(([name]) => present.includes(name));
        expect(await layoutDifferences(session, t, version, listed)).toEqual([]);
      }
    }
  },
);
