/** Any node of a syntax tree. A few, such as a WITH clause, have no kind. */
export interface SyntaxNode {
  readonly kind?: string;
}

/** Most of a large statement is rows of these, which nothing searches for. */
const DATA_KINDS = new Set(["null", "boolean", "integer", "decimal", "double", "string", "typedLiteral", "row"]);

const known = new WeakMap<object, readonly SyntaxNode[]>();

/** The nodes of a tree, in no order, without its literals and rows. */
export function syntaxNodes(root: object): readonly SyntaxNode[] {
  const nodes = known.get(root) ?? collectNodes(root);
  known.set(root, nodes);
  return nodes;
}

function collectNodes(root: object): SyntaxNode[] {
  const nodes: SyntaxNode[] = [];
  const pending: unknown[] = [root];
  while (pending.length > 0) {
    const value = pending.pop();
    if (Array.isArray(value)) for (const item of value) pending.push(item);
    else if (typeof value === "object" && value !== null) {
      const node = value as SyntaxNode & Record<string, unknown>;
      if (!DATA_KINDS.has(node.kind ?? "")) nodes.push(node);
      for (const key in node) if (key !== "at" && typeof node[key] === "object") pending.push(node[key]);
    }
  }
  return nodes;
}
