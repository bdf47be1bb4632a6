import { expect, test } from "vitest";
import { protocolColumns } from "../../../src/server/trino/columns.ts";
import { parseType } from "../../../src/sql/parser.ts";

const describeType = (text, withPrecision = true) =>
  JSON.parse(JSON.stringify(protocolColumns([{ name: "c", type: parseType(text) }], withPrecision)[0]));
const long = (value) => ({ kind: "LONG", value });

test.each([
  ["bigint", "bigint", "bigint", []],
  ["varchar", "varchar", "varchar", [long(2147483647)]],
  ["char(2)", "char(2)", "char", [long(2)]],
  ["decimal(12,2)", "decimal(12, 2)", "decimal", [long(12), long(2)]],
  ["timestamp(6) with time zone", "timestamp(6) with time zone", "timestamp with time zone", [long(6)]],
  ["interval day to second", "INTERVAL DAY TO SECOND", "interval day to second", []],
])("%s has Trino's name and signature", (text, type, rawType, args) => {
  expect(describeType(text)).toEqual({ name: "c", type, typeSignature: { rawType, arguments: args } });
});

test("nested types describe their parts", () => {
  const date = { rawType: "date", arguments: [] };
  const dates = { rawType: "array", arguments: [{ kind: "TYPE", value: date }] };
  expect(describeType('row("b c" array(date), date)')).toMatchObject({
    type: 'row("b c" array(date), date)',
    typeSignature: {
      rawType: "row",
      arguments: [
        { kind: "NAMED_TYPE", value: { fieldName: { name: "b c" }, typeSignature: dates } },
        { kind: "NAMED_TYPE", value: { typeSignature: date } },
      ],
    },
  });
});

test("a client that cannot read precisions gets none", () => {
  expect(describeType("map(time(3), timestamp(3))", false).type).toBe("map(time, timestamp)");
});
