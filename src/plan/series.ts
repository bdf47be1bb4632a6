import { isInteger } from "../types/sql-type.ts";
import { type Column, isCall } from "./expression.ts";
import { isOneEmptyRow } from "./node-builders.ts";
import type { Unnest } from "./nodes.ts";

export interface Series {
  readonly column: Column;
  readonly start: bigint;
  readonly stop: bigint;
  readonly step: bigint;
}

/** The node as one `generate_series` between whole constants, if that is all it is. */
export function constantSeries({ input, elements, ordinality, outer }: Unnest): Series | undefined {
  const [element, ...others] = elements;
  if (!element || others.length > 0 || ordinality || outer || !isOneEmptyRow(input)) return undefined;
  const { column, value } = element;
  if (!isCall(value, "generate_series") || !isInteger(column.type)) return undefined;
  const [start, stop, step = 1n] = value.args.map((bound) =>
    bound.kind === "constant" && typeof bound.value === "string" ? BigInt(bound.value) : null,
  );
  return typeof start === "bigint" && typeof stop === "bigint" && step ? { column, start, stop, step } : undefined;
}

export const lengthOfSeries = ({ start, stop, step }: Series): number =>
  Math.max(0, Math.floor(Number(stop - start) / Number(step)) + 1);
