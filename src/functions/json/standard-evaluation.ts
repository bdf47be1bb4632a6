import { childrenOf, isIntegerText, type JsonNode } from "./document.ts";
import type { Accessor, Index, PathExpression, Predicate, StandardPath } from "./standard-path.ts";

/** The items that a path finds, or undefined for an error, such as a missing key in strict mode. */
export type PathResult = readonly JsonNode[] | undefined;
/** Undefined is unknown. */
type Truth = boolean | undefined;

interface Scope {
  readonly lax: boolean;
  readonly root: JsonNode;
  readonly current: JsonNode;
}

export const evaluatePath = ({ lax, expression }: StandardPath, root: JsonNode): PathResult =>
  evaluate(expression, { lax, root, current: root });

function gather<T>(items: readonly T[], find: (item: T) => PathResult): PathResult {
  const found = items.map(find);
  return found.includes(undefined) ? undefined : found.flatMap((some) => some ?? []);
}

/** Lax mode looks through one level of arrays. */
const unwrapArrays = (items: readonly JsonNode[], { lax }: Scope): readonly JsonNode[] =>
  lax ? items.flatMap((item) => (item.kind === "array" ? item.items : [item])) : items;

function evaluate({ start, accessors }: PathExpression, scope: Scope): PathResult {
  let items: PathResult = [typeof start !== "string" ? start : start === "$" ? scope.root : scope.current];
  for (const accessor of accessors) {
    if (!items) break;
    const unwraps = accessor.kind === "member" || accessor.kind === "members" || accessor.kind === "filter";
    items = gather(unwraps ? unwrapArrays(items, scope) : items, (item) => access(accessor, item, scope));
  }
  return items;
}

const memberOf = (node: JsonNode, key: string): JsonNode | undefined =>
  node.kind === "object" ? new Map(node.members).get(key) : undefined;

const valuesOf = (node: JsonNode): readonly JsonNode[] =>
  node.kind === "object" ? [...new Map(node.members).values()] : childrenOf(node);

function descendants(node: JsonNode, key: string): JsonNode[] {
  const own = memberOf(node, key);
  return [...(own ? [own] : []), ...valuesOf(node).flatMap((child) => descendants(child, key))];
}

function access(accessor: Accessor, node: JsonNode, scope: Scope): PathResult {
  const mismatch = scope.lax ? [] : undefined;
  const items = node.kind === "array" ? node.items : scope.lax ? [node] : undefined;
  switch (accessor.kind) {
    case "member": {
      const value = memberOf(node, accessor.key);
      return value ? [value] : mismatch;
    }
    case "members":
      return node.kind === "object" ? valuesOf(node) : mismatch;
    case "descendant":
      return descendants(node, accessor.key);
    case "items":
      return items;
    case "subscripts":
      return items && gather(accessor.ranges, ([from, to]) => between(items, from, to, scope));
    case "size":
      return items && [{ kind: "number", text: String(items.length) }];
    case "type":
      return [{ kind: "string", text: node.kind }];
    case "filter":
      return holds(accessor.predicate, { ...scope, current: node }) ? [node] : [];
  }
}

function between(items: readonly JsonNode[], from: Index, to: Index, { lax }: Scope): PathResult {
  const position = ({ fromLast, offset }: Index): number => offset + (fromLast ? items.length - 1 : 0);
  const first = position(from);
  const last = position(to);
  if (!lax && (first < 0 || last >= items.length || first > last)) return undefined;
  return items.slice(Math.max(first, 0), Math.max(last + 1, 0));
}

function holds(predicate: Predicate, scope: Scope): Truth {
  switch (predicate.kind) {
    case "and":
    case "or": {
      const decisive = predicate.kind === "or";
      const truths = predicate.terms.map((term) => holds(term, scope));
      if (truths.includes(decisive)) return decisive;
      return truths.includes(undefined) ? undefined : !decisive;
    }
    case "not": {
      const truth = holds(predicate.term, scope);
      return truth === undefined ? undefined : !truth;
    }
    case "exists": {
      const found = evaluate(predicate.path, scope);
      return found && found.length > 0;
    }
    case "comparison": {
      const left = evaluate(predicate.left, scope);
      const right = evaluate(predicate.right, scope);
      return left && right && anyPair(unwrapArrays(left, scope), predicate.symbol, unwrapArrays(right, scope), scope);
    }
  }
}

/** Lax mode stops at the first pair that holds; strict mode is unknown if any pair is. */
function anyPair(left: readonly JsonNode[], symbol: string, right: readonly JsonNode[], { lax }: Scope): Truth {
  const truths = left.flatMap((a) => right.map((b) => compare(a, symbol, b)));
  const first = truths.findIndex((truth) => truth !== false);
  if (first < 0) return false;
  return lax || !truths.includes(undefined) ? truths[first] : undefined;
}

function compare(a: JsonNode, symbol: string, b: JsonNode): Truth {
  if (symbol === "starts with")
    return a.kind === "string" && b.kind === "string" ? a.text.startsWith(b.text) : undefined;
  const differs = symbol === "!=" || symbol === "<>";
  if (a.kind === "null" || b.kind === "null") return differs ? a.kind !== b.kind : a.kind === b.kind && symbol === "==";
  if (!("text" in a && "text" in b) || a.kind !== b.kind) return undefined;
  const order =
    a.kind === "number" ? numericOrder(a.text, b.text) : Buffer.compare(Buffer.from(a.text), Buffer.from(b.text));
  if (differs) return order !== 0;
  return symbol.includes(order === 0 ? "=" : order < 0 ? "<" : ">");
}

const numericOrder = (a: string, b: string): number =>
  isIntegerText(a) && isIntegerText(b) ? Number(BigInt(a) - BigInt(b)) : Number(a) - Number(b);
