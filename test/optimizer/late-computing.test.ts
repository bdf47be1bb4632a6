import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { rewritePlan } from "../../src/optimizer/optimizer.ts";
import { prefilterJson } from "../../src/optimizer/prefilter-json.ts";
import { computeKeysLate } from "../../src/optimizer/reduction/late-keys.ts";
import { collectLeadingElements } from "../../src/optimizer/reduction/leading-elements.ts";
import { joined, quote, sample } from "../functions/fast-forms/compare.ts";
import { analyzed, select } from "../support/evaluate.ts";
import { detailsOf } from "../support/planning.ts";

const simplified = (plan) => rewritePlan(plan, { workers: 1, settings: {} });

async function expectSameAnswer(sql, rewrite) {
  const { plan } = await analyzed(sql, { rewrite: simplified });
  expect(rewrite(plan).root).not.toBe(plan.root);
  expect((await select(sql, { rewrite: (each) => rewrite(simplified(each)) })).rows).toEqual((await select(sql)).rows);
}

async function expectDeclined(sql, rewrite) {
  const { plan } = await analyzed(sql, { rewrite: simplified });
  expect(rewrite(plan).root).toBe(plan.root);
}

const unnested = (texts) => `UNNEST(CAST(ARRAY[${texts.map(quote)}] AS array(varchar))) WITH ORDINALITY u (x, n)`;

describe("a costly key", () => {
  test("is computed after a grouping on its argument", async () => {
    const details = await detailsOf("SELECT date_format(l_shipdate, '%Y-%m'), sum(l_tax) FROM lineitem GROUP BY 1");
    expect(details).toContain("by l_shipdate");
  });

  test.each([
    ["its argument has many values", "SELECT upper(l_comment), count(*) FROM lineitem GROUP BY 1"],
    ["another key has", "SELECT upper(l_shipmode), l_orderkey, count(*) FROM lineitem GROUP BY 1, 2"],
    ["a call has no steps", "SELECT upper(l_shipmode), count(DISTINCT l_tax) FROM lineitem GROUP BY 1"],
    ["it is volatile", "SELECT concat(l_shipmode, CAST(random(2) AS varchar)), count(*) FROM lineitem GROUP BY 1"],
  ])("but not if %s", async (_, sql) => {
    expect(await detailsOf(sql)).not.toMatch(/by .*(l_comment|l_shipmode)/);
  });

  const few = { distinct: 5, domain: 5, nullFraction: 0, size: 8, low: 0, high: 1 };
  const estimator = { of: () => ({ rows: 1e6, columns: { get: () => few } }) };
  const rewrite = (plan) => computeKeysLate(plan, { estimator });
  const moments = sample(
    joined(
      ["1969-12-31", "1970-01-01", "2024-12-31", "1583-02-28"],
      [" 00:00:00", " 11:59:59", " 12:30:59", " 23:59:59"],
      [".000000", ".000499", ".999499", ".999500", ".999999"],
    ),
  );

  test.each([
    "date_format(t, '%x-W%v %a')",
    "date_format(t, '%Y %j %h %p')",
    "format_datetime(t, 'yyyy-MM-dd HH:mm')",
    "to_char(t, 'YYYY-MM-DD HH24')",
    "date_format(t, '%H:%i:%s')",
    "upper(x) || date_format(t, '%d')",
  ])("%s has the same groups", (key) =>
    expectSameAnswer(
      `SELECT ${key}, n % 2, count(*), max(n) FILTER (WHERE n < 99)
       FROM (SELECT x, n, CAST(nullif(x, '${moments[0]}') AS timestamp(6)) AS t FROM ${unnested(moments)}) GROUP BY 1, 2 ORDER BY 1, 2`,
      rewrite,
    ),
  );
});

describe("the first elements of an ordered array_agg", () => {
  const values = sample(fc.constantFrom("a", "b", "", "é", "null", "a text of more than twelve bytes"));
  // Only one key is NULL, so there are no ties.
  const rows = `(SELECT nullif(x, 'null') AS v, nullif(n * 37 % 211, 74) AS k, n FROM ${unnested(values)})`;
  const grouped = (items) => `SELECT ${items} FROM ${rows} GROUP BY n * n % 97 ORDER BY min(n)`;

  test.each([
    "slice(array_agg(v ORDER BY k), 2, 3)",
    "array_agg(v ORDER BY k DESC)[1]",
    "element_at(array_agg(ROW(v, n) ORDER BY k NULLS FIRST), 3)",
    "slice(array_agg(n ORDER BY v DESC, k) FILTER (WHERE n % 3 > 0), 1, 2)",
  ])("%s", (item) => expectSameAnswer(grouped(item), collectLeadingElements));

  test.each([
    "element_at(array_agg(v ORDER BY k), -1)",
    "slice(array_agg(v ORDER BY k), 1, 100)",
    "array_agg(v ORDER BY k)[1], cardinality(array_agg(v ORDER BY k))",
    "array_agg(DISTINCT v ORDER BY v)[1]",
    "array_agg(n * 0e0 ORDER BY k)[1]",
  ])("but not %s", (items) => expectDeclined(grouped(items), collectLeadingElements));
});

describe("a filter on a document's string", () => {
  const documents = sample(
    joined('{"', ["a", "b"], '": ', ['"on"', '"o\\u006e"', '"only"', '["on"]', "true", "1"], ["}", ""]),
  );
  const where = (condition) => `SELECT n FROM ${unnested(documents)} WHERE ${condition} ORDER BY n`;

  test.each(["json_extract_scalar(x, '$.a') = 'on'", "json_value(x, 'lax $.a') = 'on'"])("%s", (condition) =>
    expectSameAnswer(where(condition), prefilterJson),
  );

  test.each([
    "json_extract_scalar(x, '$.a') = 'true'",
    "json_extract_scalar(x, '$.a') = '1'",
    "json_value(x, 'lax $.a' DEFAULT 'off' ON EMPTY) = 'off'",
  ])("but not %s", (condition) => expectDeclined(where(condition), prefilterJson));
});
