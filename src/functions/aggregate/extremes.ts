import { isFloating, isNested, isOrderable } from "../../types/sql-type.ts";
import { type AggregateFunction, aggregate } from "../definition.ts";
import { keyForm, needsKeyForm } from "../representation.ts";
import { type AggregateForm, firstType, kernelAggregate, resultAsState } from "./steps.ts";

function extreme(name: "min" | "max"): AggregateForm {
  return (k, value) => {
    // NaN is the largest value only when there is no other.
    if (name === "max" && isFloating(value.type)) return `-${k.aggregate("min", `-${value}`)}`;
    if (isNested(value.type) && needsKeyForm(value.type)) return k.aggregate(`arg_${name}`, value, keyForm(k, value));
    return k.aggregate(name, value);
  };
}

export const EXTREME_AGGREGATES: readonly AggregateFunction[] = [
  aggregate("min(T): T", "The smallest value", {
    accepts: (types) => types.every(isOrderable),
    steps: resultAsState(firstType, extreme("min")),
  }),
  aggregate("max(T): T", "The largest value", {
    accepts: (types) => types.every(isOrderable),
    steps: resultAsState(firstType, extreme("max")),
  }),
  aggregate("arbitrary(T): T", "Any one value that is not NULL", {
    aliases: ["any_value"],
    steps: resultAsState(firstType, kernelAggregate("any_value")),
  }),
  aggregate("bool_and(boolean): boolean", "Whether every value is true", {
    aliases: ["every"],
    steps: resultAsState(firstType, kernelAggregate("bool_and")),
  }),
  aggregate("bool_or(boolean): boolean", "Whether any value is true", {
    steps: resultAsState(firstType, kernelAggregate("bool_or")),
  }),
];
