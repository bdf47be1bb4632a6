import type { FunctionFamilies } from "../table.ts";
import { EXTREME_AGGREGATES } from "./extremes.ts";
import { STATISTICAL_AGGREGATES } from "./statistics.ts";
import { SUM_AGGREGATES } from "./sums.ts";
import { WINDOW_FUNCTIONS } from "./windows.ts";

export const AGGREGATE_FUNCTIONS: FunctionFamilies = {
  Aggregate: [...SUM_AGGREGATES, ...EXTREME_AGGREGATES, ...STATISTICAL_AGGREGATES],
  Window: WINDOW_FUNCTIONS,
};
