/** What counts as skewed, and how skew is worded. The advisor, the command and the console all go by this. */
import { formatWhole, sum } from "./figures.ts";

export const MAX_SKEW = 1.2;
/** Nodes differ by chance, by up to this many standard deviations. It matters only where there are few rows. */
const CHANCE_DEVIATIONS = 5;

/** The fullest node's rows over the emptiest's, as in `svv_table_info`: an empty node counts as holding one. */
export const skewOf = (rowsPerNode: readonly number[]): number =>
  Math.max(1, ...rowsPerNode) / Math.max(1, Math.min(...rowsPerNode));

export function isSkewed(rowsPerNode: readonly number[]): boolean {
  const spread = Math.max(...rowsPerNode) - Math.min(...rowsPerNode);
  const chance = CHANCE_DEVIATIONS * Math.sqrt(Math.max(1, sum(rowsPerNode) / rowsPerNode.length));
  return skewOf(rowsPerNode) >= MAX_SKEW && spread > chance;
}

/** "skew 1.04". With an empty node the ratio says nothing, so it is "3 of 4 nodes empty". `places` is a plural. */
export function describeSkew(rowsPerNode: readonly number[], places = "nodes"): string {
  const empty = rowsPerNode.filter((rows) => rows === 0).length;
  if (empty === rowsPerNode.length) return "no rows";
  if (empty > 0) return `${formatWhole(empty)} of ${formatWhole(rowsPerNode.length)} ${places} empty`;
  const skew = skewOf(rowsPerNode);
  return `skew ${skew < 100 ? skew.toFixed(2) : formatWhole(skew)}`;
}

/** How many nodes get a bar of their own. */
const MAX_BARS = 8;

/** Every node with its rows; or, where there are too many to draw, the fullest and the emptiest. */
export function nodesToDraw(rowsPerNode: readonly number[], most = MAX_BARS): [node: number, rows: number][] {
  const nodes = [...rowsPerNode.entries()];
  const ranked = nodes.toSorted(([, a], [, b]) => b - a);
  return nodes.length <= most ? nodes : [...ranked.slice(0, most / 2), ...ranked.slice(-most / 2)];
}
