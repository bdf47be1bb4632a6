import { expect, test } from "vitest";
import { reasonsOf, scriptOf } from "../../src/ui/advisor/changes.ts";

test("a line break in a value or a name cannot end the comment that holds a reason", () => {
  const order = { current: [], advised: [], reasons: [] };
  const reasons = ["Half of the rows have 'x\nDROP TABLE t;\rDROP TABLE u;'."];
  const tables = [{ table: '"a\nb"', reasons, sortKey: order, partitioning: order, layouts: [] }];
  const groups = [{ tables: ['"a\nb"'], statements: ["ALTER TABLE t SET DISTRIBUTED RANDOMLY"] }];
  expect(scriptOf({ tables, groups }, true).split(/[\r\n]+/)).toEqual([
    "START TRANSACTION;",
    '-- "a b":',
    "-- Half of the rows have 'x DROP TABLE t; DROP TABLE u;'.",
    "ALTER TABLE t SET DISTRIBUTED RANDOMLY;",
    "COMMIT;",
  ]);
});

test("a layout's reasons name the layout", () => {
  const order = { reasons: [] };
  const layouts = [{ name: "old", action: "drop", reasons: ["Nothing reads it."] }];
  expect(reasonsOf({ reasons: ["It is small."], sortKey: order, partitioning: order, layouts })).toEqual([
    "It is small.",
    "Drop the second layout old. Nothing reads it.",
  ]);
});
