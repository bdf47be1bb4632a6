import type { FunctionFamilies } from "../table.ts";

export const NUMERIC_FUNCTIONS: FunctionFamilies = {};
