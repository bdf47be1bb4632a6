/**
 * The costs of a placed plan that depend on the layouts it reads. Work that is not divided among the workers counts once
 * for each of them: they all repeat it, or wait for it.
 */

import { distributionOf, isPartitioned } from "../../plan/distribution.ts";
import type { Expression } from "../../plan/expression.ts";
import { memoize } from "../../plan/expression.ts";
import type { PlanNode, Scan } from "../../plan/nodes.ts";
import { childrenOf, outputsOf } from "../../plan/traversal.ts";
import { partialGroups } from "../exchanges/partial-groups.ts";
import { buildCost, groupingCost, hashJoinCost, scanCost, transferCost } from "../joins/cost.ts";
import type { Planning } from "../planning.ts";
import type { Estimate, Volume } from "../stats/estimate.ts";
import { bytesPerRow } from "../stats/estimate.ts";
import { shareRead } from "./scans.ts";

/** A repartition or a broadcast is a stage, however few rows it has. */
const STAGE = 2_000_000;

/** Breaks ties in favour of the table itself, whose files are the likeliest to be cached. */
const SECOND_LAYOUT_FACTOR = 1.05;

/** For a table without statistics. */
const GUESSED_ROWS = 100_000;

/** A scan with the filter right above it, which decides what it can skip. */
export function asFilteredScan(node: PlanNode): { scan: Scan; predicates: readonly Expression[] } | undefined {
  if (node.kind === "scan") return { scan: node, predicates: [] };
  return node.kind === "filter" && node.input.kind === "scan"
    ? { scan: node.input, predicates: node.predicates }
    : undefined;
}

export function createCostModel({ estimator, workers }: Planning): (placed: PlanNode) => number {
  const estimate = (node: PlanNode): Estimate => estimator.of(node) ?? { rows: GUESSED_ROWS, columns: new Map() };
  const copies = (node: PlanNode): number => (workers === 1 || isPartitioned(distributionOf(node)) ? 1 : workers);

  function volumeOf(node: PlanNode): Volume {
    const rows = Math.max(1, estimate(node).rows);
    const width = bytesPerRow(estimate(node), outputsOf(node));
    if (node.kind !== "aggregate" || !node.partial) return { rows, width };
    return { rows: partialGroups(node, estimator, workers) ?? rows, width };
  }

  function readCost(scan: Scan, predicates: readonly Expression[]): number {
    const { rows, width } = volumeOf(scan);
    const cost = scanCost({ rows: rows * shareRead(scan, predicates, estimate(scan)), width }) * copies(scan);
    return scan.table.secondLayout ? cost * SECOND_LAYOUT_FACTOR : cost;
  }

  function ownCost(node: PlanNode): number {
    switch (node.kind) {
      case "exchange":
        if (node.type === "gather") return 0;
        return STAGE + transferCost(volumeOf(node.input)) * (node.type === "broadcast" ? workers : 1);
      case "join": {
        const probe = volumeOf(node.left);
        const build = volumeOf(node.right);
        const probing = hashJoinCost(1, probe, build, volumeOf(node).rows) - buildCost(build);
        return probing * copies(node.left) + buildCost(build) * copies(node.right);
      }
      case "aggregate":
      case "window":
        return groupingCost(volumeOf(node.input).rows, volumeOf(node), node.calls.length) * copies(node.input);
      default:
        return 0;
    }
  }

  const costOf: (node: PlanNode) => number = memoize((node: PlanNode) => {
    const read = asFilteredScan(node);
    if (read) return readCost(read.scan, read.predicates);
    // With one worker, nothing above a scan depends on its layout.
    return childrenOf(node).reduce((sum, child) => sum + costOf(child), workers > 1 ? ownCost(node) : 0);
  });
  return costOf;
}
