import { describe, expect, test } from "vitest";
import { tpchConnector } from "../../../src/connectors/tpch/index.ts";
import { kernelLiteral, kernelType } from "../../../src/kernel/relations.ts";
import { driveConnector, kernelInFolder } from "../../support/connector.ts";

const { kernel } = await kernelInFolder();
const tpch = driveConnector(tpchConnector, kernel);
const names = await tpch.tables("tiny");
for (const name of names)
  await kernel.run(`CREATE TABLE ${name} AS FROM ${await (await tpch.table(`tiny.${name}`)).sql()}`);

const count = async (from) => Number((await kernel.run(`SELECT count(*) AS n FROM ${from}`))[0].n);

test("any whole scale factor is a schema", async () => {
  expect((await (await tpch.table("sf37.orders")).statistics()).rows).toBe(55_500_000);
  for (const schema of ["sf0", "sf01", "sf1.5", "sf100001", "small"]) expect(await tpch.tables(schema)).toBeUndefined();
  expect((await tpch.table("tiny.part")).columns[0]).toMatchObject({ name: "p_partkey", alias: "partkey" });
});

test("the tables have the specification's sizes", async () => {
  const sizes = Object.fromEntries(await Promise.all(names.map(async (name) => [name, await count(name)])));
  expect(sizes).toEqual({
    region: 5,
    nation: 25,
    supplier: 100,
    customer: 1500,
    part: 2000,
    partsupp: 8000,
    orders: 15_000,
    lineitem: expect.closeTo(60_000, -1.2),
  });
});

test("the last rows of the largest scale can be made", async () => {
  for (const name of ["orders", "lineitem", "customer", "partsupp"]) {
    const table = await tpch.table(`sf100000.${name}`);
    const [, end] = (await table.splits()).at(-1).data;
    expect((await kernel.run(`FROM ${await table.sql([{ data: [end - 50, end] }])}`)).length).toBeGreaterThan(20);
  }
});

describe.each(names)("%s", (name) => {
  test("has the same rows however it is split", async () => {
    const split = await (await tpch.table(`tiny.${name}`, 7)).sql();
    const [whole, parts] = await Promise.all(
      [name, split].map((from) => kernel.run(`SELECT sum(hash(t)) FROM ${from} t`)),
    );
    expect(parts).toEqual(whole);
  });

  test("agrees with its types and statistics", async () => {
    const table = await tpch.table(`tiny.${name}`);
    const { rows, columns } = await table.statistics();
    expect(rows).toBe(await count(name));
    for (const { name: column, type } of table.columns) {
      const { min, max, distinctValues } = columns.get(column);
      const holds = [`typeof(${column}) = '${kernelType(type)}'`];
      if (min) holds.push(`${column} BETWEEN ${kernelLiteral(min, type)} AND ${kernelLiteral(max, type)}`);
      if (type.length) holds.push(`length(${column}) <= ${type.length}`);
      expect(await count(`${name} WHERE ${holds.join(" AND ")}`), column).toBe(rows);
      const ratio = distinctValues / (await count(`(SELECT DISTINCT ${column} FROM ${name})`));
      expect(Math.max(ratio, 1 / ratio), column).toBeLessThan(/key$/.test(column) ? 1.1 : 2);
    }
  });
});

test.each([
  ["order keys are sparse", "orders WHERE o_orderkey % 32 >= 8"],
  ["every third customer has no orders", "orders WHERE o_custkey % 3 = 0"],
  ["a part's suppliers differ", "(SELECT 1 FROM partsupp GROUP BY ps_partkey HAVING count(DISTINCT ps_suppkey) <> 4)"],
  [
    "a line's part comes from its supplier",
    "lineitem ANTI JOIN partsupp ON (l_partkey, l_suppkey) = (ps_partkey, ps_suppkey)",
  ],
  [
    "a line costs its quantity of the part",
    "lineitem JOIN part ON l_partkey = p_partkey WHERE l_extendedprice <> l_quantity * p_retailprice",
  ],
  [
    "a line ships within 121 days",
    "lineitem JOIN orders ON l_orderkey = o_orderkey WHERE l_shipdate - o_orderdate NOT BETWEEN 1 AND 121",
  ],
  ["only what arrived is returned", "lineitem WHERE (l_returnflag = 'N') <> (l_receiptdate > '1995-06-17')"],
  ["a brand is its manufacturer's", "part WHERE p_brand[7] <> p_mfgr[14]"],
  ["a part is named with five colors", "part WHERE list_unique(split(p_name, ' ')) <> 5"],
  ["a phone starts with its nation's code", "customer WHERE c_phone[:2]::INT <> c_nationkey + 10"],
  [
    "an order sums up its lines",
    `orders FULL JOIN (
       SELECT l_orderkey, sum(round(l_extendedprice * (1 - l_discount) * (1 + l_tax), 2)) AS total,
         if(min(l_linestatus) = max(l_linestatus), min(l_linestatus), 'P') AS status
       FROM lineitem GROUP BY 1
     ) ON l_orderkey = o_orderkey WHERE (total, status) IS DISTINCT FROM (o_totalprice, o_orderstatus)`,
  ],
])("%s", async (_, violations) => {
  expect(await count(violations)).toBe(0);
});

test.each([
  "(SELECT 1 FROM lineitem GROUP BY l_orderkey HAVING sum(l_quantity) > 300)",
  "part WHERE p_brand = 'Brand#23' AND p_container = 'MED BOX'",
  "orders WHERE o_comment LIKE '%special%requests%'",
  "supplier WHERE s_comment LIKE '%Customer%Complaints%'",
])("even tiny has the rare rows that the benchmark looks for: %s", async (rare) => {
  expect(await count(rare)).toBeGreaterThan(0);
});
