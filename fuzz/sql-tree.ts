/** SQL text as a tree that knows how it can be made smaller without making its answer depend on chance. */
export type Sql = string | Piece;

export interface Piece {
  readonly parts: readonly Sql[];
  /** Stands between the parts that are not empty. */
  readonly separator?: string;
  /** Any piece of the same sort inside this one can take its place. */
  readonly sort?: string;
  /** What else can take its place. */
  readonly simpler?: readonly Sql[];
  /** The pieces that define and order one output column go together or not at all. */
  readonly column?: string;
}

export const sql = (texts: TemplateStringsArray, ...values: readonly (Sql | number)[]): Piece => ({
  parts: texts.flatMap((text, index) => {
    const value = values[index] ?? "";
    return [text, typeof value === "number" ? String(value) : value];
  }),
});

export const list = (parts: readonly Sql[], separator = ", "): Piece => ({ parts, separator });

export const replaceable = (part: Sql, ...simpler: readonly Sql[]): Piece => ({ parts: [part], simpler });

export const optional = (part: Sql): Piece => replaceable(part, "");

export const ofSort = (sort: string, part: Sql): Piece => ({ parts: [part], sort });

export const ofColumn = (column: string, part: Sql): Piece => ({ parts: [part], column });

export function render(tree: Sql): string {
  if (typeof tree === "string") return tree;
  const texts = tree.parts.map(render).filter((text) => text !== "");
  return texts.join(tree.separator ?? "");
}

/** Parents first. */
const piecesOf = (tree: Sql): Piece[] => (typeof tree === "string" ? [] : [tree, ...tree.parts.flatMap(piecesOf)]);

function replaced(tree: Sql, isTarget: (piece: Piece) => boolean, replacement: Sql): Sql {
  if (typeof tree === "string") return tree;
  if (isTarget(tree)) return replacement;
  const parts = tree.parts.map((part) => replaced(part, isTarget, replacement));
  return parts.every((part, index) => part === tree.parts[index]) ? tree : { ...tree, parts };
}

/** Each tree that is one step smaller, the largest steps first. Many are not valid SQL. */
export function smallerTrees(tree: Sql): Sql[] {
  const pieces = [...new Set(piecesOf(tree))];
  const swaps = pieces.flatMap((piece) => {
    const inner = piece.sort ? piecesOf(piece).filter(({ sort }) => sort === piece.sort) : [];
    return [...(piece.simpler ?? []), ...inner].map((other) => replaced(tree, (each) => each === piece, other));
  });
  const columns = new Set(pieces.flatMap(({ column }) => column ?? []));
  const drops = [...columns].map((name) => replaced(tree, ({ column }) => column === name, ""));
  const { length } = render(tree);
  return [...new Map([...swaps, ...drops].map((smaller) => [render(smaller), smaller]))]
    .filter(([text]) => text.length < length)
    .sort(([a], [b]) => a.length - b.length)
    .map(([, smaller]) => smaller);
}
