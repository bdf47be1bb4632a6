import { describe, expect, test } from "vitest";
import { broadcast, gather, repartition, withoutExchanges } from "../../src/optimizer/exchanges/moves.ts";
import { StagePlanner } from "../../src/optimizer/stages/stage-planner.ts";
import { aggregateCall, rankingCall } from "../../src/plan/aggregates.ts";
import { validateDistribution, validateFragment } from "../../src/plan/distribution-validation.ts";
import { copyColumn, newColumn } from "../../src/plan/expression.ts";
import { bigint, call, cast, operator } from "../../src/plan/expression-builders.ts";
import { distinct, extend, filter, join, referenceTo, unionOf } from "../../src/plan/node-builders.ts";
import { mapTrees, nodesOf, outputsOf } from "../../src/plan/traversal.ts";
import { BIGINT, BOOLEAN, DOUBLE, INTEGER } from "../../src/types/sql-type.ts";
import { optimizeQuery, planQuery } from "../support/planning.ts";

/** A scan with the columns `k` and `v`. `layout` lists the key's columns, or is "replicated". */
function table(layout, type = BIGINT) {
  const columns = { k: newColumn("k", type), v: newColumn("v", type) };
  const stored = layout === "replicated" ? { kind: layout } : layout && { kind: "hashed", columns: layout };
  const fields = Object.entries(columns).map(([field, column]) => ({ field, column }));
  return { kind: "scan", id: 0, table: { name: "t", layout: stored }, fields, ...columns };
}

const eq = (left, right) => call("$equal", left, right);
const nullSafeEq = (left, right) => call("$not_distinct", left, right);
const limit = (input, more) => ({ kind: "limit", input, orderBy: [], offset: 0, count: 5, ...more });
const window = (input, partitionBy) => ({ kind: "window", input, partitionBy, calls: [rankingCall("rank", [])] });
const aggregate = (input, keys, ...calls) => ({ kind: "aggregate", input, keys, calls });
const union = (...inputs) =>
  unionOf(
    [newColumn("u", BIGINT)],
    inputs.map(([node, value]) => ({ node, values: [value] })),
  );
const grouped = (node) => distinct(node, node.columns);

const planOf = (root, placement, shared = new Map()) => ({
  root,
  outputs: outputsOf(root).map((column) => ({ name: column.name, column })),
  orderBy: [],
  shared,
  target: placement && { placement },
});

const a = table(["k"]);
const b = table(["k"]);
const c = table(["k"]);
const narrow = table(["k"], INTEGER);
const floats = table(["k"], DOUBLE);
const pair = table(["k", "v"]);
const otherPair = table(["k", "v"]);
const random = table(undefined);
const copy = table("replicated");
const outer = join("left", a, b, [eq(a.k, b.k)]);
const filled = call("coalesce", b.k, bigint(0));
const sampled = filter(copy, [call("$less", call("random"), copy.v)]);
const shifted = newColumn("shifted", BIGINT);
const onCopy = (type, right) => join(type, a, right, [eq(a.k, copy.k)]);

const UNPAIRED = /not hashed on paired keys/;
const SPLIT_GROUP = /group's rows are on several workers/;

/** Each has a wrong plan, its fault, and a similar plan that is right. */
const CASES = {
  "a join on a column that is not the key": [
    join("inner", a, b, [eq(a.k, b.v)]),
    UNPAIRED,
    join("inner", a, repartition(b, [b.v]), [eq(a.k, b.v)]),
  ],
  "a join with a random table": [
    join("inner", random, a, [eq(random.k, a.k)]),
    UNPAIRED,
    join("inner", random, broadcast(a), [eq(random.k, a.k)]),
  ],
  "a join on part of a key": [
    join("inner", a, pair, [eq(a.k, pair.k), eq(a.v, pair.v)]),
    UNPAIRED,
    join("inner", repartition(a, [a.k, a.v]), pair, [eq(a.k, pair.k), eq(a.v, pair.v)]),
  ],
  "a join whose keys are paired out of order": [
    join("inner", pair, otherPair, [eq(pair.k, otherPair.v), eq(pair.v, otherPair.k)]),
    UNPAIRED,
    join("inner", pair, otherPair, [eq(pair.v, otherPair.v), eq(pair.k, otherPair.k)]),
  ],
  "a join through a cast that changes the hash": [
    join("inner", a, floats, [eq(a.k, cast(floats.k, BIGINT))]),
    UNPAIRED,
    join("inner", a, narrow, [eq(a.k, narrow.k)]),
  ],
  "a join on keys of two types": [
    join("inner", a, floats, [operator("$equal", [a.k, floats.k], BOOLEAN)]),
    UNPAIRED,
    join("inner", repartition(a, [cast(a.k, DOUBLE)]), floats, [eq(a.k, floats.k)]),
  ],
  "a join that matches scattered NULLs": [
    join("inner", outer, c, [nullSafeEq(b.k, c.k)]),
    UNPAIRED,
    join("inner", outer, c, [eq(b.k, c.k)]),
  ],
  "a join on a key that is not NULL in padded rows": [
    join("inner", join("left", a, repartition(b, [filled]), [eq(a.k, filled)]), c, [eq(filled, c.k)]),
    UNPAIRED,
    join("inner", join("inner", a, repartition(b, [filled]), [eq(a.k, filled)]), c, [eq(filled, c.k)]),
  ],
  ...Object.fromEntries(
    ["left", "full", "semi", "anti"].map((type) => [
      `a replicated left side of a ${type} join`,
      [
        join(type, copy, a, [eq(a.k, copy.k)]),
        /preserved left side is on every worker/,
        join(type, repartition(copy, [copy.k]), a, [eq(a.k, copy.k)]),
      ],
    ]),
  ),
  ...Object.fromEntries(
    ["right", "full", "right_semi", "right_anti"].map((type) => [
      `a broadcast right side of a ${type} join`,
      [onCopy(type, broadcast(copy)), /preserved right side is on every worker/, onCopy("left", broadcast(copy))],
    ]),
  ),
  "a gathered side beside a partitioned one": [
    join("inner", a, gather(b)),
    /every worker would run a gather/,
    join("inner", gather(a), gather(b)),
  ],
  "an aggregate on part of the key": [distinct(pair, [pair.k]), SPLIT_GROUP, distinct(a, [a.v, a.k])],
  "a global aggregate": [
    aggregate(a, [], aggregateCall("count")),
    SPLIT_GROUP,
    { ...aggregate(a, [], aggregateCall("count")), partial: true },
  ],
  "an aggregate on a value computed from the key": [
    distinct(extend(a, [{ column: shifted, value: call("$modulus", a.k, bigint(2)) }]), [shifted]),
    SPLIT_GROUP,
    distinct(extend(a, [{ column: shifted, value: a.k }]), [shifted]),
  ],
  "an aggregate on scattered NULLs": [distinct(outer, [b.k]), /scattered its NULL keys/, distinct(outer, [a.k])],
  "an aggregate on a replicated side's padded key": [
    distinct(onCopy("left", copy), [copy.k]),
    /scattered its NULL keys/,
    distinct(onCopy("inner", copy), [copy.k]),
  ],
  "an aggregate on a union that is hashed in one branch": [
    grouped(union([a, a.k], [b, b.v])),
    SPLIT_GROUP,
    grouped(union([a, a.k], [b, b.k])),
  ],
  "a window on another column": [window(a, [a.v]), SPLIT_GROUP, window(a, [a.k])],
  "a window on scattered NULLs": [
    window(outer, [b.k]),
    /scattered its NULL keys/,
    window(repartition(outer, [b.k]), [b.k]),
  ],
  "a limit on each worker": [limit(a), /every worker would apply it/, limit(gather(limit(a, { partial: true })))],
  "a limit over replicated rows": [
    onCopy("inner", limit(copy)),
    /every worker would run a limit/,
    onCopy("inner", broadcast(limit(copy))),
  ],
  "a window over replicated rows": [
    onCopy("inner", window(copy, [])),
    /every worker would run a window/,
    onCopy("inner", broadcast(window(copy, []))),
  ],
  "a volatile filter over replicated rows": [
    onCopy("inner", sampled),
    /every worker would run a volatile filter/,
    onCopy("inner", broadcast(sampled)),
  ],
  "an order-dependent aggregate over replicated rows": [
    onCopy("inner", aggregate(copy, [copy.k], aggregateCall("arbitrary", copy.v))),
    /every worker would run an order-dependent aggregate/,
    onCopy("inner", aggregate(copy, [copy.k], aggregateCall("max", copy.v))),
  ],
  "a union of replicated and partitioned rows": [
    union([a, a.k], [copy, copy.k]),
    /repeat a branch/,
    union([a, a.k], [repartition(copy, []), copy.k]),
  ],
};

test.each(Object.entries(CASES))("%s is refused", (_, [wrong, fault, right]) => {
  expect(() => validateDistribution(planOf(gather(wrong)))).toThrow(fault);
  expect(() => validateDistribution(planOf(gather(right)))).not.toThrow();
});

test.each([
  ["the client", undefined, a, gather(a)],
  ["one writer", { kind: "single" }, a, copy],
  ["a key of another column", { kind: "hashed", outputs: [1] }, a, repartition(a, [a.v])],
  ["a shorter key", { kind: "hashed", outputs: [0] }, pair, a],
  ["a key in another order", { kind: "hashed", outputs: [1, 0] }, pair, repartition(pair, [pair.v, pair.k])],
  ["a key with scattered NULLs", { kind: "hashed", outputs: [2] }, outer, repartition(outer, [b.k])],
  ["a key, when they are replicated", { kind: "hashed", outputs: [0] }, copy, repartition(copy, [copy.k])],
])("rows must be moved for %s", (_, placement, wrong, right) => {
  expect(() => validateDistribution(planOf(wrong, placement))).toThrow(/needs one task|not hashed on the table's key/);
  expect(() => validateDistribution(planOf(right, placement))).not.toThrow();
});

test("a shared subplan is judged by its rows, not by the distribution that its reference claims", () => {
  const { node } = referenceTo(1, [b.k]);
  const [key] = outputsOf(node);
  const claim = { kind: "hashed", keys: [[{ value: b.k, scattered: false }]] };
  const root = gather(distinct({ ...node, distribution: claim }, [key]));
  const validateWith = (tree) => () => validateDistribution(planOf(root, undefined, new Map([[1, tree]])));
  expect(validateWith(repartition(b, [b.v]))).toThrow(SPLIT_GROUP);
  expect(validateWith(b)).not.toThrow();
});

test("a real plan is refused without its exchanges", async () => {
  const sql = "SELECT o_custkey, count(*) FROM orders JOIN lineitem ON o_orderkey = l_orderkey GROUP BY 1";
  const plan = await planQuery(sql, { workers: 4 });
  expect(() => validateDistribution(mapTrees(plan, withoutExchanges))).toThrow(UNPAIRED);
});

describe("a fragment", () => {
  const fragmentOf = (root, tasks = "partitioned", output = { kind: "spool" }) => ({
    root,
    columns: outputsOf(root),
    tasks,
    output,
    shared: [],
  });
  const stages = [
    fragmentOf(random, "partitioned", { kind: "repartition", keys: [random.k] }),
    fragmentOf(b, "partitioned", { kind: "repartition", keys: [b.v] }),
  ];
  function read(stage, delivery, hot) {
    const fields = stages[stage].columns.map((source) => ({ source, column: copyColumn(source) }));
    return { kind: "remote", stage, fields, delivery, hot, k: fields[0].column, v: fields[1].column };
  }
  const validate = (root, tasks) => () => validateFragment(fragmentOf(root, tasks), stages);

  test("runs as many tasks as its rows need", () => {
    expect(validate(read(0, "own"), "single")).toThrow(/tasks are single, but its rows are partitioned/);
    expect(validate(copy)).toThrow(/tasks are partitioned, but its rows are replicated/);
    expect(validate(read(0, "merged"), "single")).not.toThrow();
  });

  test("groups a stage's rows only by what that stage hashed", () => {
    const input = read(1, "own");
    expect(validate(distinct(input, [input.k]))).toThrow(SPLIT_GROUP);
    expect(validate(distinct(input, [input.v]))).not.toThrow();
  });

  test("spreads hot partitions on both sides of a join, and no further", () => {
    const probe = read(0, "slices", [1]);
    const skewed = (type, build, key = build.v) => join(type, probe, build, [eq(probe.k, key)]);
    const build = read(1, "copies", [1]);
    expect(validate(skewed("left", build))).not.toThrow();
    expect(validate(skewed("inner", read(1, "own")))).toThrow(UNPAIRED);
    expect(validate(skewed("inner", read(1, "copies", [2])))).toThrow(/the same hot partitions/);
    expect(validate(skewed("inner", build, build.k))).toThrow(UNPAIRED);
    expect(validate(skewed("right", build))).toThrow(/preserved side/);
    expect(validate(distinct(skewed("inner", build), [probe.k]))).toThrow(SPLIT_GROUP);
    expect(validate(filter(build, [eq(build.k, bigint(1))]))).toThrow(/only a build side may/);
  });
});

test.each(["JOIN", "LEFT JOIN"])("the stage planner's own skewed %s is accepted", async (joinType) => {
  const sql = `SELECT l_orderkey, max(o_comment) FROM lineitem ${joinType} orders ON o_orderkey = l_orderkey GROUP BY 1`;
  const planner = new StagePlanner(
    await optimizeQuery(sql, {
      workers: 2,
      session: { join_distribution_type: "repartitioned", join_reordering_strategy: "none" },
    }),
  );
  const stages = [];
  while (stages.at(-1)?.output.kind !== "client") {
    for (const { fragment } of planner.next()) {
      stages.push(fragment);
      expect(() => validateFragment(fragment, stages)).not.toThrow();
      const isProbe = nodesOf(fragment.root).some((node) => node.table?.name === "lineitem");
      const partitionRows = isProbe ? [9e6, 1e6] : [1e6, 1e6];
      const rows = partitionRows[0] + partitionRows[1];
      planner.recordOutcome(fragment.id, { rows, bytes: rows * 8, columns: new Map(), partitionRows });
    }
  }
  expect(stages.flatMap(({ root }) => nodesOf(root)).map(({ delivery }) => delivery)).toContain("slices");
});
