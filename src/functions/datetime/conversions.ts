import type { Conversion } from "../conversion.ts";

export const DATETIME_CONVERSIONS: readonly Conversion[] = [];
