import type { FunctionFamilies } from "../table.ts";
import { JSON_TEXT_FUNCTIONS } from "./text.ts";

export const JSON_FUNCTIONS: FunctionFamilies = { JSON: JSON_TEXT_FUNCTIONS };
