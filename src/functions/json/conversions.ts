import type { Conversion } from "../conversion.ts";

export const JSON_CONVERSIONS: readonly Conversion[] = [];
