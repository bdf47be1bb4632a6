/** SQL text as a tree that knows how it can be made smaller without making its answer depend on chance. */
export type SqlTree = string | SqlNode;

export interface SqlNode {
  readonly parts: readonly SqlTree[];
  /** Stands between the parts that are not empty. */
  readonly separator?: string;
  /** Any piece of the same sort inside this one can take its place. */
  readonly sort?: string;
  /** What else can take its place. */
  readonly simpler?: readonly SqlTree[];
  /** The pieces that define and order one output column go together or not at all. */
  readonly column?: string;
}

export const sql = (texts: TemplateStringsArray, ...values: readonly (SqlTree | number)[]): SqlNode => ({
  parts: texts.flatMap((text, index) => {
    const value = values[index] ?? "";
    return [text, typeof value === "number" ? String(value) : value];
  }),
});

export const list = (parts: readonly SqlTree[], separator = ", "): SqlNode => ({ parts, separator });

export const replaceable = (part: SqlTree, ...simpler: readonly SqlTree[]): SqlNode => ({ parts: [part], simpler });

export const optional = (part: SqlTree): SqlNode => replaceable(part, "");

export const ofSort = (sort: string, part: SqlTree): SqlNode => ({ parts: [part], sort });

export const ofColumn = (column: string, part: SqlTree): SqlNode => ({ parts: [part], column });

export function render(tree: SqlTree): string {
  if (typeof tree === "string") return tree;
  const texts = tree.parts.map(render).filter((text) => text !== "");
  return texts.join(tree.separator ?? "");
}

/** Parents first. */
const nodesOf = (tree: SqlTree): SqlNode[] => (typeof tree === "string" ? [] : [tree, ...tree.parts.flatMap(nodesOf)]);

function replaceNodes(tree: SqlTree, isTarget: (piece: SqlNode) => boolean, replacement: SqlTree): SqlTree {
  if (typeof tree === "string") return tree;
  if (isTarget(tree)) return replacement;
  const parts = tree.parts.map((part) => replaceNodes(part, isTarget, replacement));
  return parts.every((part, index) => part === tree.parts[index]) ? tree : { ...tree, parts };
}

/** Each tree that is one step smaller, the largest steps first. Many are not valid SQL. */
export function smallerTrees(tree: SqlTree): SqlTree[] {
  const pieces = [...new Set(nodesOf(tree))];
  const swaps = pieces.flatMap((piece) => {
    const inner = piece.sort ? nodesOf(piece).filter(({ sort }) => sort === piece.sort) : [];
    return [...(piece.simpler ?? []), ...inner].map((other) => replaceNodes(tree, (each) => each === piece, other));
  });
  const columns = new Set(pieces.flatMap(({ column }) => column ?? []));
  const drops = [...columns].map((name) => replaceNodes(tree, ({ column }) => column === name, ""));
  const { length } = render(tree);
  return [...new Map([...swaps, ...drops].map((smaller) => [render(smaller), smaller]))]
    .filter(([text]) => text.length < length)
    .sort(([a], [b]) => a.length - b.length)
    .map(([, smaller]) => smaller);
}
