import { SkeinError } from "../types/errors.ts";

/**
 * The kernel's time and memory for planning an expression double with each level of lambdas, and it can neither be
 * interrupted then nor held to its memory limit. This much, in characters, takes it a few seconds and about 1 GB.
 */
const MAX_WEIGHT = 4_000_000;

const TOKEN = /'[^']*'|"[^"]*"|\blambda [^:]*:|[()[\],]/g;

/** Refuses a statement with lambdas too deep to plan. Their bodies count twice for each lambda around them. */
export function checkLambdaNesting(sql: string): void {
  if (!sql.includes("lambda ")) return;
  /** For each open lambda, the depth of brackets that it stands at. */
  const lambdas: number[] = [];
  let depth = 0;
  let weight = 0;
  let counted = 0;
  for (const { 0: token, index } of sql.matchAll(TOKEN)) {
    weight = lambdas.length === 0 ? 0 : weight + (index - counted) * (2 ** lambdas.length - 2);
    counted = /^['"]/.test(token) ? index + token.length : index;
    if (weight > MAX_WEIGHT) {
      throw new SkeinError(
        "QUERY_TEXT_TOO_LARGE",
        "An expression nests lambdas, or functions of arrays and maps, too deeply; compute a part of it in a subquery",
      );
    }
    if (token.startsWith("lambda")) lambdas.push(depth);
    else if (token === "(" || token === "[") depth++;
    else if (")],".includes(token)) {
      if (lambdas.at(-1) === depth) lambdas.pop();
      if (token !== ",") depth--;
    }
  }
}
