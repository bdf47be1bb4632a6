import type { FunctionFamilies } from "../table.ts";

export const COLLECTION_FUNCTIONS: FunctionFamilies = {};
