import { expect, test } from "vitest";
import { findDifference } from "../../bench/answers.ts";

const column = (type, ...values) => ({ types: [type], rows: values.map((value) => [value]) });

test.each([
  [column("decimal(12, 2)", "25.52"), column("DOUBLE", "25.522005853257337")],
  [column("double", "0.3"), column("double", "0.30000000000000004")],
  [column("timestamp(3)", "2020-01-01 00:00:10.000"), column("TIMESTAMP", "2020-01-01 00:00:10")],
  [column("bigint", "1", null, "2"), column("HUGEINT", "2", "1", null)],
])("agrees where engines only write or round differently: %#", (expected, actual) => {
  expect(findDifference(expected, actual, false)).toBeUndefined();
});

test.each([
  [column("decimal(12, 2)", "25.52"), column("DOUBLE", "25.526")],
  [column("decimal(38, 2)", "123456789012345678.01"), column("decimal(38, 2)", "123456789012345678.02")],
  [column("bigint", "9007199254740993"), column("bigint", "9007199254740992")],
  [column("double", "0"), column("double", null)],
  [column("varchar", "a", "a", "b"), column("varchar", "a", "b", "b")],
  [column("varchar", "a"), column("varchar", "a", "a")],
])("finds a wrong answer: %#", (expected, actual) => {
  expect(findDifference(expected, actual, false)).toBeDefined();
});

test("order counts when the query has one", () => {
  expect(findDifference(column("bigint", "1", "2"), column("bigint", "2", "1"), true)).toContain("row 1");
});
