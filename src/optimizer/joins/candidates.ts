/** Trees over parts of a join graph, with what they cost. */

import { spend } from "../../config/planning-budget.ts";
import { distributionOf } from "../../plan/distribution.ts";
import { type ColumnId, columnsIn, idsOf } from "../../plan/expression.ts";
import { asEquality, flipJoin, keepsUnmatched } from "../../plan/joins.ts";
import { keepColumns } from "../../plan/node-builders.ts";
import type { Join, PlanNode } from "../../plan/nodes.ts";
import { outputsOf } from "../../plan/traversal.ts";
import { present } from "../../types/errors.ts";
import { distributeJoin } from "../exchanges/join-distribution.ts";
import type { Variant } from "../layouts/search.ts";
import type { Planning } from "../planning.ts";
import { bytesPerRow, type Volume } from "../stats/estimate.ts";
import { hashJoinCost, networkCost, outputCost } from "./cost.ts";
import { filteringKeyOf } from "./filtering-key.ts";
import type { JoinGraph } from "./graph.ts";
import { applyStepFilters, isCrossJoin, type JoinStep, joinOf, type Subgraph, stepBetween } from "./steps.ts";
import { singleton, type VertexSet } from "./vertex-set.ts";

export interface JoinCandidate extends Subgraph, Volume {
  readonly tree: PlanNode;
  /** The tree with its exchanges, pruned to the columns that join conditions read, so that it is quick to estimate. */
  readonly outline: PlanNode;
  readonly cost: number;
}

/** The trees that are kept for one set of vertices, cheapest first. They differ in where they leave the rows. */
export type Alternatives = readonly [JoinCandidate, ...JoinCandidate[]];

/** The ways to compute a vertex, cheapest first. */
export type VertexVariants = (node: PlanNode) => readonly Pick<Variant, "placed" | "cost">[];

/** A way to join two candidates. Its cost leaves out the rows that it gives, which are the same for every way. */
export interface JoinOption {
  readonly step: JoinStep;
  readonly left: JoinCandidate;
  readonly right: JoinCandidate;
  readonly flipped: boolean;
  readonly outline: Join;
  readonly cost: number;
}

/** A row carries about one key that a later join reads. */
const KEY_BYTES = 8;

export class JoinCandidates {
  readonly graph: JoinGraph;
  readonly planning: Planning;
  /** The rows of each set of vertices, as the first join that gave it estimated them. */
  private readonly sizes = new Map<VertexSet, number>();

  constructor(graph: JoinGraph, planning: Planning) {
    this.graph = graph;
    this.planning = planning;
  }

  /** Those of each vertex; undefined if the size of any is unknown. `needed` are the columns read above the joins. */
  leaves(needed: ReadonlySet<ColumnId>, variantsOf: VertexVariants): Alternatives[] | undefined {
    const { vertices, classes, edges } = this.graph;
    const conditions = [
      ...classes.flatMap(({ members }) => members.map(({ value }) => value)),
      ...edges.map(({ condition }) => condition),
      ...vertices.flatMap(({ attachment }) => attachment?.conditions ?? []),
    ];
    const compared = idsOf(conditions.flatMap(columnsIn));
    const leaves = vertices.flatMap(({ node, attachment }, position): Alternatives[] => {
      const estimate = this.planning.estimator.of(node);
      if (!estimate) return [];
      const among = (ids: ReadonlySet<ColumnId>): ReturnType<typeof outputsOf> =>
        outputsOf(node).filter(({ id }) => ids.has(id));
      const width = KEY_BYTES + bytesPerRow(estimate, among(needed));
      const variants = variantsOf(node);
      const [first, ...others] = variants.map(({ placed, cost }) => ({
        set: singleton(position),
        attachment,
        tree: node,
        outline: keepColumns(placed, among(compared)),
        rows: estimate.rows,
        width,
        cost: cost - present(variants[0]).cost,
      }));
      // One that is not placed by the compared columns is of no use to these joins.
      return [[present(first), ...others.filter(({ outline }) => distributionOf(outline).kind !== "arbitrary")]];
    });
    return leaves.length === vertices.length ? leaves : undefined;
  }

  /** Whether the two can be joined, and by some condition. */
  areConnected(a: JoinCandidate, b: JoinCandidate): boolean {
    const step = a.attachment ? stepBetween(this.graph, b, a) : stepBetween(this.graph, a, b);
    return step !== undefined && !isCrossJoin(step);
  }

  /** The cheapest legal way to join the two, with either as the build side, if it costs less than `bound`. */
  cheapestOption(a: JoinCandidate, b: JoinCandidate, bound = Infinity): JoinOption | undefined {
    const [left, right] = a.attachment ? [b, a] : [a, b];
    const step = left.cost + right.cost < bound ? stepBetween(this.graph, left, right) : undefined;
    if (!step) return undefined;
    spend(100);
    const { settings, workers } = this.planning;
    const keys = step.conditions.filter(asEquality).length;
    // A preserved side cannot be replicated, so a session that forces replication keeps it as the probe side.
    const mayFlip = step.type === "inner" || settings.joinDistribution !== "replicated" || workers === 1;
    const written = joinOf(step, left.outline, right.outline);
    const matched = keys === 1 ? this.sizeOf(left.set | right.set, written) : Infinity;
    let best: JoinOption | undefined;
    for (const flipped of mayFlip ? [false, true] : [false]) {
      const [probe, build] = flipped ? [right, left] : [left, right];
      let outline = flipped ? flipJoin(written) : written;
      const filtering = keys > 1 && outline && build.rows < probe.rows && filteringKeyOf(outline, this.planning);
      const matching = filtering
        ? hashJoinCost(1, probe, build, filtering.pairs)
        : hashJoinCost(keys, probe, build, flipped || !keepsUnmatched(step.type, "left") ? matched : Infinity);
      let cost = left.cost + right.cost + matching;
      if (cost >= (best?.cost ?? bound)) continue;
      if (outline && workers > 1) {
        const placed = distributeJoin(
          outline,
          { left: probe.rows * probe.width, right: build.rows * build.width },
          this.planning,
        );
        const isTurned = placed.placement?.distribution === "replicated" && placed.left !== outline.left;
        cost += networkCost(placed, probe, build, workers);
        outline = isTurned ? undefined : placed;
      }
      if (outline && cost < (best?.cost ?? bound)) best = { step, left, right, flipped, outline, cost };
    }
    return best;
  }

  sizeOf(set: VertexSet, join: Join): number {
    const rows = this.sizes.get(set) ?? present(this.planning.estimator.of(join)).rows;
    this.sizes.set(set, rows);
    return rows;
  }

  toCandidate({ step, left, right, flipped, outline: join, cost }: JoinOption): JoinCandidate {
    const written = joinOf(step, left.tree, right.tree);
    const outline = applyStepFilters(step, join);
    const { rows } = present(this.planning.estimator.of(outline));
    const width = step.type === "inner" || step.type === "left" ? left.width + right.width - KEY_BYTES : left.width;
    const tree = applyStepFilters(step, flipped ? present(flipJoin(written)) : written);
    return { set: left.set | right.set, tree, outline, rows, width, cost: cost + outputCost({ rows, width }) };
  }
}
