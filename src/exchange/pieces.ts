import { readFileSync } from "node:fs";
import path from "node:path";
import type { Piece } from "../wire/tasks.ts";

/** A task's pieces travel with its reply if together they are no larger than this. */
const MAX_INLINE_BYTES = 48 * 2 ** 10;

export interface PieceFile extends Pick<Piece, "partition" | "rows" | "bytes"> {
  readonly path: string;
}

export const bytesOf = (pieces: readonly { readonly bytes: number }[]): number =>
  pieces.reduce((sum, { bytes }) => sum + bytes, 0);

/** The files that one task wrote into its execution's `folder`, as pieces that other nodes can ask for. */
export function describePieces(folder: string, files: readonly PieceFile[]): Piece[] {
  const isInline = bytesOf(files) <= MAX_INLINE_BYTES;
  return files.map(({ path: file, partition, rows, bytes }) => ({
    name: path.relative(folder, file).replaceAll(path.sep, "/"),
    partition,
    rows,
    bytes,
    content: isInline ? readFileSync(file, "base64") : undefined,
  }));
}
