import type { FunctionFamilies } from "../table.ts";
import { ARITHMETIC_FUNCTIONS } from "./arithmetic.ts";
import { RANDOM_FUNCTIONS } from "./random.ts";
import { ROUNDING_FUNCTIONS } from "./rounding.ts";

export const NUMERIC_FUNCTIONS: FunctionFamilies = {
  Mathematical: [...ARITHMETIC_FUNCTIONS, ...ROUNDING_FUNCTIONS, ...RANDOM_FUNCTIONS],
};
