/** Which of a stage's pieces each task reads. */
import type { Remote } from "../plan/nodes.ts";
import type { PlacedPiece } from "../wire/tasks.ts";

export function rowsByPartition(pieces: readonly PlacedPiece[], partitions: number): number[] {
  const rows = new Array<number>(partitions).fill(0);
  for (const piece of pieces) rows[piece.partition] = (rows[piece.partition] ?? 0) + piece.rows;
  return rows;
}

/** How many of `extra` rows each task takes, so that those with the fewest of their own end up level. */
function balanceShares(own: readonly number[], extra: number): number[] {
  const sorted = own.toSorted((a, b) => a - b);
  let filled = extra;
  let level = Infinity;
  for (const [index, rows] of sorted.entries()) {
    if (rows >= level) break;
    filled += rows;
    level = Math.ceil(filled / (index + 1));
  }
  return own.map((rows) => Math.max(0, level - rows));
}

/** The hot pieces are laid end to end, in the order of the tasks that wrote them, so most rows stay where they are. */
function sliceHotPieces(
  pieces: readonly PlacedPiece[],
  hot: readonly number[],
  task: number,
  partitions: number,
): PlacedPiece[] {
  const spread = pieces.filter(({ partition }) => hot.includes(partition));
  const rest = pieces.filter(({ partition }) => !hot.includes(partition));
  const shares = balanceShares(
    rowsByPartition(rest, partitions),
    spread.reduce((sum, { rows }) => sum + rows, 0),
  );
  let start = shares.slice(0, task).reduce((sum, rows) => sum + rows, 0);
  let end = start + (shares[task] ?? 0);
  const taken = spread.flatMap((piece): PlacedPiece[] => {
    const from = Math.max(start, 0);
    const to = Math.min(end, piece.rows);
    start -= piece.rows;
    end -= piece.rows;
    return from < to ? [{ ...piece, rows: to - from, firstRow: from }] : [];
  });
  return [...rest.filter(({ partition }) => partition === task), ...taken];
}

export function routePieces(
  { delivery, hot = [] }: Remote,
  pieces: readonly PlacedPiece[],
  task: number,
  partitions: number,
): readonly PlacedPiece[] {
  if (delivery === "gather" || delivery === "broadcast" || delivery === "merged") return pieces;
  if (delivery === "slices") return sliceHotPieces(pieces, hot, task, partitions);
  return pieces.filter(({ partition }) => partition === task || hot.includes(partition));
}
