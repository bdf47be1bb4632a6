import type { Conversion } from "../conversion.ts";
import { canReadJsonAs, fromJson } from "./from-json.ts";
import { hasJsonForm, toJson } from "./to-json.ts";

export const JSON_CONVERSIONS: readonly Conversion[] = [
  {
    applies: (from, to) => to.kind === "json" && hasJsonForm(from),
    sql: (k, value) => `${toJson(k, value)}`,
    mayFail: () => false,
  },
  { applies: (from, to) => from.kind === "json" && canReadJsonAs(to), sql: fromJson },
];
