/** HyperLogLog sketches of distinct values. The kernel fills the registers; files keep them deflated, in base64. */
import { deflateRawSync, inflateRawSync } from "node:zlib";

/** Takes what `exportSketch` gives. */
export const packSketch = (hex: string): string => deflateRawSync(Buffer.from(hex, "hex")).toString("base64");

/** How many distinct values the sketches have seen between them, with a standard error of 3%. */
export function estimateDistinct(sketches: readonly string[]): number {
  const merged: number[] = [];
  for (const sketch of sketches) {
    inflateRawSync(Buffer.from(sketch, "base64")).forEach((rank, index) => {
      merged[index] = Math.max(rank, merged[index] ?? 0);
    });
  }
  const size = merged.length;
  if (size === 0) return 0;
  const empty = merged.filter((rank) => rank === 0).length;
  const raw = ((0.7213 / (1 + 1.079 / size)) * size * size) / merged.reduce((sum, rank) => sum + 2 ** -rank, 0);
  // While many registers are empty, counting those is the better estimate.
  return raw <= 2.5 * size && empty > 0 ? size * Math.log(size / empty) : raw;
}
