import { isUniqueOn } from "../../plan/cardinality.ts";
import { idsOf } from "../../plan/expression.ts";
import { keepColumns } from "../../plan/node-builders.ts";
import type { Rule } from "./rule.ts";

/** Rows that are distinct already stay as they are. */
export const dropRedundantDistinct: Rule<"aggregate"> = {
  name: "dropRedundantDistinct",
  on: "aggregate",
  apply({ input, keys, calls }) {
    return calls.length === 0 && keys.length > 0 && isUniqueOn(input, idsOf(keys))
      ? keepColumns(input, keys)
      : undefined;
  },
};
