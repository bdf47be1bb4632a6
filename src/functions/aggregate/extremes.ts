import { present } from "../../types/errors.ts";
import {
  arrayOf,
  BIGINT,
  isFloating,
  isOrderable,
  type SqlType,
  tupleOf,
  typeArguments,
} from "../../types/sql-type.ts";
import { eachElement, fieldOf, innerType } from "../collection/lists.ts";
import {
  type AggregateContext,
  type AggregateFunction,
  type AggregateSteps,
  aggregate,
  type Operand,
  operand,
} from "../definition.ts";
import { knownNumber } from "../numeric/constants.ts";
import { keyForm, needsKeyForm, packRow } from "../representation.ts";
import { concatLists, firstType, parameter, requireRange, resultAsState } from "./steps.ts";

type End = "min" | "max";

const MAX_COUNT = 10_000;
/**
 * The kernel preallocates a heap of n values for every group, so for a larger n the group's rows are sorted instead.
 */
const MAX_HEAP = 100;

/**
 * The aggregate and sort key that find an extreme. NaN, the kernel's largest value, must rank last for both min and
 * max.
 */
function rankKeyOf(k: AggregateContext, end: End, key: Operand): { end: End; key: string } {
  return end === "max" && isFloating(key.type) ? { end: "min", key: `-${key}` } : { end, key: keyForm(k, key) };
}

/** The value, even a NULL one, in the row with the extreme key. */
function valueAtExtreme(k: AggregateContext, end: End, value: Operand, key: Operand): string {
  const by = rankKeyOf(k, end, key);
  return k.withDistinct(false).aggregate(`arg_${by.end}_null`, value, by.key);
}

function extreme(k: AggregateContext, end: End, value: Operand): string {
  if (end === "max" && isFloating(value.type)) return `-${k.withDistinct(false).aggregate("min", `-${value}`)}`;
  // An instant leads its struct, so those are in order as they are.
  if (value.type.kind !== "timestamptz" && needsKeyForm(value.type)) return valueAtExtreme(k, end, value, value);
  return k.aggregate(end, value);
}

function extremeBy(end: End): AggregateSteps {
  const step = (k: AggregateContext, value: Operand, key: Operand): string[] => [
    valueAtExtreme(k, end, value, key),
    extreme(k, end, key),
  ];
  return { states: (types) => types, partial: step, merge: step, finish: (_, value) => value.sql };
}

/** The leading rows of a list, by their last field. */
function topRows(k: AggregateContext, end: End, rows: string, type: SqlType, count: string): string {
  const rank = (row: Operand) => rankKeyOf(k, end, fieldOf(row, typeArguments(row.type).length - 1));
  const direction = rank(operand("", innerType(type))).end === "min" ? "ASC" : "DESC";
  return k.bind(rows, (list) => {
    const keys = eachElement(k, operand(list, type), (row) => rank(row).key);
    return `list_select(${list}, list_slice(list_grade_up(${keys}, '${direction}'), 1, ${count}))`;
  });
}

/** For `(value, n)` and `(value, key, n)`. The state holds rows of all the arguments but the last, and that count. */
function severalExtremes(end: End): AggregateSteps {
  const rowsType = (types: readonly SqlType[]): SqlType => arrayOf(tupleOf(types.slice(0, -1)));
  return {
    states: (types) => [rowsType(types), BIGINT],
    partial(k, ...args) {
      const row = packRow(args.slice(0, -1));
      const key = present(args.at(-2));
      const count = requireRange(k, present(args.at(-1)), 1, MAX_COUNT, `The count must be from 1 to ${MAX_COUNT}`);
      const limit = parameter(k, count);
      const by = rankKeyOf(k, end, key);
      if ((knownNumber(count) ?? Infinity) <= MAX_HEAP)
        return [k.aggregate(`arg_${by.end}`, row, by.key, count), limit];
      const rows = k.aggregateWhere(`${key} IS NOT NULL`, "list", row);
      return [topRows(k, end, rows, rowsType(k.argumentTypes), limit), limit];
    },
    merge: (k, rows, count) => [
      topRows(k, end, concatLists(k, rows), rows.type, parameter(k, count)),
      parameter(k, count),
    ],
    finish: (k, rows) => eachElement(k, rows, (row) => fieldOf(row, 0)),
  };
}

/** In one step the heap need not hold rows, which the kernel is slow to pack. */
function severalAtOnce(end: End): Pick<AggregateFunction, "sql" | "steps"> {
  const steps = severalExtremes(end);
  const sql = (k: AggregateContext, ...args: Operand[]): string => {
    const value = present(args[0]);
    const count = present(args.at(-1));
    const size = knownNumber(count) ?? 0;
    if (size < 1 || size > MAX_HEAP) {
      const [rows] = steps.partial(k, ...args);
      return steps.finish(k, operand(present(rows), present(steps.states(k.argumentTypes)[0])));
    }
    const key = present(args.at(-2));
    const by = rankKeyOf(k, end, key);
    return key === value
      ? k.aggregate(`arg_${by.end}`, value, by.key, count)
      : k.aggregateWhere(`${key} IS NOT NULL`, `arg_${by.end}_nulls_last`, value, by.key, count);
  };
  return { sql, steps };
}

function atEnd(end: End, most: string): AggregateFunction[] {
  const byFirst = (types: readonly SqlType[]): boolean => isOrderable(firstType(types));
  const bySecond = (types: readonly SqlType[]): boolean => byFirst(types.slice(1));
  return [
    aggregate(`${end}(T): T`, `The ${most} value`, {
      accepts: byFirst,
      steps: resultAsState(firstType, (k, value) => extreme(k, end, value)),
    }),
    aggregate(`${end}(T, bigint): array(T)`, `The n ${most} values`, { accepts: byFirst, ...severalAtOnce(end) }),
    aggregate(`${end}_by(V, K): V`, `The value in the row with the ${most} key`, {
      accepts: bySecond,
      steps: extremeBy(end),
    }),
    aggregate(`${end}_by(V, K, bigint): array(V)`, `The values in the n rows with the ${most} keys`, {
      accepts: bySecond,
      ...severalAtOnce(end),
    }),
  ];
}

export const EXTREME_AGGREGATES: readonly AggregateFunction[] = [
  ...atEnd("min", "smallest"),
  ...atEnd("max", "largest"),
];
