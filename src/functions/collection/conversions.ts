import type { Conversion } from "../conversion.ts";

export const COLLECTION_CONVERSIONS: readonly Conversion[] = [];
