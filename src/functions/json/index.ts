import type { FunctionFamilies } from "../table.ts";

export const JSON_FUNCTIONS: FunctionFamilies = {};
