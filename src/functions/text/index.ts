import type { FunctionFamilies } from "../table.ts";

export const TEXT_FUNCTIONS: FunctionFamilies = {};
