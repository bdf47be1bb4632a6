import { present } from "../../types/errors.ts";
import type { SqlType } from "../../types/sql-type.ts";
import type { AggregateContext, AggregateSteps, Operand } from "../definition.ts";

export type AggregateForm = (context: AggregateContext, ...args: Operand[]) => string;

export const firstType = (types: readonly SqlType[]): SqlType => present(types[0]);

/** The kernel's aggregate of this name, over the same arguments. */
export const kernelAggregate =
  (name: string): AggregateForm =>
  (k, ...args) =>
    k.aggregate(name, ...args);

/** The steps of an aggregate whose state is its result so far. */
export function resultAsState(
  state: (argumentTypes: readonly SqlType[]) => SqlType,
  partial: AggregateForm,
  merge: AggregateForm = partial,
): AggregateSteps {
  return {
    states: (types) => [state(types)],
    partial: (k, ...args) => [partial(k, ...args)],
    merge: (k, value) => [merge(k, value)],
    finish: (_, value) => value.sql,
  };
}

export const totalCount = (k: AggregateContext, count: Operand): string => `coalesce(${k.aggregate("sum", count)}, 0)`;
