import type { FunctionFamilies } from "../table.ts";
import { CHARACTER_FUNCTIONS } from "./characters.ts";
import { JOINING_FUNCTIONS } from "./joining.ts";
import { LIKE_OPERATORS } from "./like.ts";
import { SLICING_FUNCTIONS } from "./slicing.ts";

export const TEXT_FUNCTIONS: FunctionFamilies = {
  String: [...CHARACTER_FUNCTIONS, ...JOINING_FUNCTIONS, ...SLICING_FUNCTIONS, ...LIKE_OPERATORS],
};
