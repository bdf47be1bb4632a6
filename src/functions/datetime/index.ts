import type { FunctionFamilies } from "../table.ts";

export const DATETIME_FUNCTIONS: FunctionFamilies = {};
