/** The function table as users see it, for SHOW FUNCTIONS and the manual. */
import type { SqlFunction } from "./definition.ts";
import { parseSignature, type TypePattern } from "./signature.ts";

const TYPE_NAMES: Readonly<Record<string, string>> = {
  timestamptz: "timestamp with time zone",
  intervalDay: "interval day to second",
  intervalYear: "interval year to month",
};

function patternText(pattern: TypePattern): string {
  if ("variable" in pattern) return pattern.variable;
  const name = TYPE_NAMES[pattern.kind] ?? pattern.kind;
  return pattern.arguments.length === 0 ? name : `${name}(${pattern.arguments.map(patternText).join(", ")})`;
}

export function signatureText({ signature }: SqlFunction): { parameters: string; result: string } {
  const { parameters, variadic, result } = parseSignature(signature);
  return {
    parameters: `${parameters.map(patternText).join(", ")}${variadic ? "..." : ""}`,
    result: patternText(result),
  };
}
