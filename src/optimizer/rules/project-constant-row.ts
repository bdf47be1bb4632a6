import { isOneEmptyRow } from "../../plan/node-builders.ts";
import type { Rule } from "./rule.ts";

/** A SELECT of constants without FROM is a row of VALUES, and a union of many of those becomes one VALUES. */
export const projectConstantRow: Rule<"project"> = {
  name: "projectConstantRow",
  on: "project",
  apply({ input, assignments }) {
    if (!isOneEmptyRow(input) || assignments.some(({ value }) => value.kind !== "constant")) return undefined;
    return {
      kind: "values",
      columns: assignments.map(({ column }) => column),
      rows: [assignments.map(({ value }) => value)],
    };
  },
};
