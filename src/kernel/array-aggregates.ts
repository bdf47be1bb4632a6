/** The kernel groups twice as fast in an array indexed by the keys, but by default only up to 4,096 entries. */
import { type Fragment, operatorsOf } from "../plan/fragment.ts";
import type { LeafRelations } from "./plan-writer.ts";

const DEFAULT_BITS = 12;
const MAX_BITS = 22;

/** Every entry is set up and merged whether or not a row reaches it. */
const MIN_ROWS_PER_ENTRY = 2;

/** An average or a variance has several states. */
const BYTES_PER_CALL = 48;

/** Arrays do not spill. */
const MEMORY_SHARE = 0.2;

/** The log2 of the largest array that is worth its set-up and fits in memory. Undefined if the default is as large. */
export function arrayBitsFor(
  fragment: Fragment,
  leaves: LeafRelations,
  threads: number,
  memoryBytes: number,
): number | undefined {
  const operators = operatorsOf(fragment);
  let branches = 1;
  let calls = 0;
  for (const node of operators) {
    if (node.kind === "scan") branches += Math.max(leaves(node).length - 1, 0);
    if (node.kind === "union") branches += node.branches.length - 1;
    if (node.kind === "aggregate" && node.keys.length > 0) calls += Math.max(node.calls.length, 1);
  }
  // Each thread has an array of its own for each branch of a union.
  const paidFor = (fragment.groupedRows ?? 0) / (MIN_ROWS_PER_ENTRY * threads * branches);
  const allowed = (memoryBytes * MEMORY_SHARE) / (calls * BYTES_PER_CALL * (threads + 1));
  const bits = Math.floor(Math.log2(Math.min(paidFor, allowed)));
  return bits > DEFAULT_BITS ? Math.min(bits, MAX_BITS) : undefined;
}
