import type { FunctionFamilies } from "../table.ts";
import { ARITHMETIC_OPERATORS } from "./arithmetic.ts";
import { FIELD_FUNCTIONS } from "./fields.ts";

export const DATETIME_FUNCTIONS: FunctionFamilies = {
  "Date and time": [...ARITHMETIC_OPERATORS, ...FIELD_FUNCTIONS],
};
