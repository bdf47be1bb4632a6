/**
 * Keeps the best ways to join a set of vertices. Where tables have second layouts, that is the cheapest way for each
 * distribution that a later join could use. Otherwise it is the cheapest alone.
 */

import { distributionOf } from "../../plan/distribution.ts";
import type { ColumnId } from "../../plan/expression.ts";
import { columnsIn, idsOf, readsOnly } from "../../plan/expression.ts";
import type { PlanNode } from "../../plan/nodes.ts";
import { distributionKey } from "../layouts/search.ts";
import type { Alternatives, JoinCandidate, JoinCandidates, JoinOption } from "./candidates.ts";
import { transferCost } from "./cost.ts";
import type { JoinGraph } from "./graph.ts";
import { isCrossJoin } from "./steps.ts";
import type { VertexSet } from "./vertex-set.ts";
import { contains, singleton } from "./vertex-set.ts";

const MAX_ALTERNATIVES = 3;

/** In one plan, only so many pairs are costed that have a dearer alternative in them. Then the search goes on without. */
const MAX_FURTHER_PAIRS = 4000;

export interface Allowance {
  pairs: number;
}

export const newAllowance = (): Allowance => ({ pairs: MAX_FURTHER_PAIRS });

/** The columns by which other vertices are joined to the set. */
function laterKeys({ classes, edges, vertices }: JoinGraph, set: VertexSet): ReadonlySet<ColumnId> {
  const conditions = [
    ...classes.flatMap((each) => (contains(set, each.vertices) ? [] : each.members.map(({ value }) => value))),
    ...edges.flatMap(({ requires, condition }) => (contains(set, requires) ? [] : [condition])),
    ...vertices.flatMap(({ attachment }, at) => (contains(set, singleton(at)) ? [] : (attachment?.conditions ?? []))),
  ];
  return idsOf(conditions.flatMap(columnsIn));
}

/** Names the distribution, if a join on some of these columns could leave the rows where they are. */
function usefulDistribution(outline: PlanNode, columns: ReadonlySet<ColumnId>): string | undefined {
  const distribution = distributionOf(outline);
  if (distribution.kind !== "hashed") return distribution.kind === "replicated" ? distribution.kind : undefined;
  const keys = distribution.keys.map((position) => position.filter(({ value }) => readsOnly(value, columns)));
  return keys.every(({ length }) => length > 0) ? distributionKey({ ...distribution, keys }) : undefined;
}

export class Shortlist {
  private readonly candidates: JoinCandidates;
  private readonly allowance: Allowance;
  private cheapest: JoinOption | undefined;
  private readonly byDistribution = new Map<string, JoinOption>();
  private laterKeys: ReadonlySet<ColumnId> | undefined;
  /** No distribution is worth more than a broadcast of the rows. */
  private margin = 0;

  constructor(candidates: JoinCandidates, allowance: Allowance) {
    this.candidates = candidates;
    this.allowance = allowance;
  }

  /** Tries the ways to join the two, unless that is a cross join. */
  consider(left: Alternatives, right: Alternatives): void {
    if (this.allowance.pairs <= 0) {
      this.add(left[0], right[0]);
      return;
    }
    if (!this.candidates.areConnected(left[0], right[0])) return;
    this.allowance.pairs -= left.length * right.length - 1;
    for (const a of left) {
      for (const b of right) {
        const option = this.add(a, b);
        if (option) this.keepByDistribution(option);
      }
    }
  }

  private add(a: JoinCandidate, b: JoinCandidate): JoinOption | undefined {
    const least = this.cheapest?.cost ?? Infinity;
    const option = this.candidates.cheapestOption(a, b, least + this.margin);
    if (!option || isCrossJoin(option.step)) return undefined;
    if (option.cost < least) this.cheapest = option;
    return option;
  }

  private keepByDistribution(option: JoinOption): void {
    const { left, right, outline, cost } = option;
    const { graph, planning } = this.candidates;
    const rows = this.candidates.sizeOf(left.set | right.set, outline);
    this.margin = transferCost({ rows, width: left.width + right.width }) * planning.workers;
    this.laterKeys ??= laterKeys(graph, left.set | right.set);
    const key = usefulDistribution(outline, this.laterKeys);
    if (key && cost < (this.byDistribution.get(key)?.cost ?? Infinity)) this.byDistribution.set(key, option);
  }

  toAlternatives(): Alternatives | undefined {
    const { cheapest, candidates, margin } = this;
    if (!cheapest) return undefined;
    const others = [...this.byDistribution.values()]
      .filter((option) => option !== cheapest && option.cost < cheapest.cost + margin)
      .sort((a, b) => a.cost - b.cost)
      .slice(0, MAX_ALTERNATIVES - 1);
    return [candidates.toCandidate(cheapest), ...others.map((option) => candidates.toCandidate(option))];
  }
}
