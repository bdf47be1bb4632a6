import type { Conversion } from "../conversion.ts";

export const NUMERIC_CONVERSIONS: readonly Conversion[] = [];
