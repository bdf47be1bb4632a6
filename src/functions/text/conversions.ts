import type { Conversion } from "../conversion.ts";

export const TEXT_CONVERSIONS: readonly Conversion[] = [];
