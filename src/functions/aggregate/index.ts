import type { FunctionFamilies } from "../table.ts";

export const AGGREGATE_FUNCTIONS: FunctionFamilies = {};
