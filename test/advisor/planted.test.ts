import { describe, expect, test } from "vitest";
import { scattered, useWarehouse } from "./warehouse.ts";

const newSchema = useWarehouse();

const NO_COPIES = "replication_budget = '0B', storage_budget = '0B'";
const repeat = (count, sql) => `${sql};\n`.repeat(count);

describe.each([
  { seed: 11, rows: 30_000, nodes: 4 },
  { seed: 12, rows: 45_000, nodes: 7 },
  { seed: 13, rows: 20_000, nodes: 2 },
])("seed $seed, on $nodes nodes", ({ seed, rows, nodes }) => {
  const options = [`nodes = ${nodes}`, NO_COPIES];
  const third = Math.floor(rows / 3);
  const any = (offset, range = third) => `1 + ${scattered(seed * 10 + offset, range)}`;

  test("a join key that is mostly NULL loses to one that is joined less", async () => {
    const { create, advise } = await newSchema();
    await create("sales", rows, `if(${any(1, 10)} <= 7, NULL, ${any(2)}) AS coupon, ${any(3)} AS product`);
    await create("coupons", third, "n AS id, n * 2 AS discount");
    await create("products", third, "n AS id, n * 3 AS price");
    const workload =
      repeat(9, "SELECT sum(discount) FROM sales JOIN coupons ON coupon = id") +
      repeat(1, "SELECT sum(price) FROM sales JOIN products ON product = id");
    const { layouts, of } = await advise(workload, ...options);
    expect(layouts).toMatchObject({ sales: "BY (product)", products: "BY (id)" });
    expect(of.sales.reasons.join()).toMatch(/\(coupon\) is NULL in (69|70)/);
  });

  test("one huge customer rules the customer out as a key", async () => {
    const { create, advise } = await newSchema();
    await create(
      "orders",
      rows,
      `if(${any(1, 10)} <= 4, ${seed}, ${any(2)}) AS customer, n AS id`,
      "DISTRIBUTED BY (customer)",
    );
    await create("customers", third, "n AS id, n % 25 AS country", "DISTRIBUTED BY (id)");
    const workload = "SELECT country, count(*) FROM orders o JOIN customers c ON customer = c.id GROUP BY 1";
    const { layouts, of } = await advise(workload, ...options);
    expect(layouts.orders).toBe("BY (id)");
    expect(of.orders.reasons[0]).toMatch(new RegExp(`has the value ${seed} in (39|40)`));
    expect(of.orders.before.skew).toBeGreaterThan(2);
    expect(of.orders.after.skew).toBeLessThan(1.2);
  });

  test("two columns that are uneven alone make one key, in the same order for both tables", async () => {
    const { create, advise } = await newSchema();
    const region = `if(n % 2 = 0, 0, n)`;
    const slot = `if(n % 2 = 1, 0, n + ${seed})`;
    await create("readings", rows, `${region} AS region, ${slot} AS slot, n AS value`);
    await create("limits", third, `n AS most, ${slot} AS a_slot, ${region} AS z_region`);
    const workload = "SELECT sum(most - value) FROM limits JOIN readings ON a_slot = slot AND z_region = region";
    const { layouts, bytesAfter } = await advise(workload, ...options);
    expect(layouts).toEqual({ readings: "BY (region, slot)", limits: "BY (z_region, a_slot)" });
    expect(bytesAfter).toBe(0);
  });

  test("of two joins that compete for a table, the more frequent wins", async () => {
    const { create, advise } = await newSchema();
    await create("trips", rows, `${any(1)} AS rider, ${any(2)} AS driver`);
    await create("riders", third, "n AS id, n * 2 AS credit");
    await create("drivers", third, "n AS id, n * 3 AS credit");
    const joining = (who) => `SELECT sum(credit) FROM trips JOIN ${who}s ON ${who} = id`;
    for (const [often, seldom] of [
      ["rider", "driver"],
      ["driver", "rider"],
    ]) {
      const { of } = await advise(repeat(1, joining(seldom)) + repeat(3, joining(often)), ...options);
      expect(of.trips.distribution).toBe(`DISTRIBUTED BY (${often})`);
      expect(of.trips.runnerUp).toEqual({
        distribution: `DISTRIBUTED BY (${seldom})`,
        reason: expect.stringMatching(/would move about [\d.]+[kM]B more/),
      });
    }
  });
});
