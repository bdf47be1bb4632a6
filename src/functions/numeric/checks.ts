import { type Check, unlessNull, withChecks } from "../collection/lists.ts";
import type { FormContext, Operand } from "../definition.ts";
import { quoteText } from "../representation.ts";

/** Conditions that the arguments must meet, each with the complaint for when they do not. */
export type Requirements = readonly (readonly [holds: string, complaint: string])[];

/** `sql`, or NULL if one of `args` is, or an error if they fail a requirement. */
export function requireArguments(
  k: FormContext,
  args: readonly Operand[],
  requirements: Requirements,
  sql: string,
): string {
  const checks = requirements.map(([holds, complaint]): Check => [`NOT (${holds})`, quoteText(complaint)]);
  return unlessNull(args, withChecks(k, checks, sql));
}
