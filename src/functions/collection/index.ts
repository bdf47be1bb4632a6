import type { FunctionFamilies } from "../table.ts";
import { ARRAY_FUNCTIONS } from "./arrays.ts";
import { MAP_FUNCTIONS } from "./maps.ts";
import { ROW_OPERATORS } from "./rows.ts";
import { SERIES_FUNCTIONS } from "./series.ts";

export const COLLECTION_FUNCTIONS: FunctionFamilies = {
  Array: [...ARRAY_FUNCTIONS, ...SERIES_FUNCTIONS],
  Map: MAP_FUNCTIONS,
  Row: ROW_OPERATORS,
};
