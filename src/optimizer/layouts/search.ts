/**
 * Finds which layouts a tree should read, from the leaves up. A dearer way to compute a node is kept if it leaves the rows
 * elsewhere, since that may spare an exchange later: these are System R's interesting orders, for distributions.
 */

import { spend } from "../../config/planning-budget.ts";
import { distributionOf } from "../../plan/distribution.ts";
import { fingerprint } from "../../plan/expression-traits.ts";
import type { Distribution, PlanNode, QueryPlan, Union } from "../../plan/nodes.ts";
import { childrenOf, mapChildren } from "../../plan/traversal.ts";
import { present } from "../../types/errors.ts";
import { ExchangePlacer } from "../exchanges/placement.ts";
import type { Planning } from "../planning.ts";
import { asFilteredScan, createCostModel } from "./plan-cost.ts";
import { hasLayouts, scanAlternatives } from "./scans.ts";

/** A tree whose scans have been given layouts. */
export interface Variant {
  readonly tree: PlanNode;
  /** The tree with its exchanges. */
  readonly placed: PlanNode;
  readonly cost: number;
}

/** For each node. A join tries the square of it. */
const MAX_VARIANTS = 5;

export function distributionKey(distribution: Distribution): string {
  if (distribution.kind !== "hashed") return distribution.kind;
  const positions = distribution.keys.map((keys) => keys.map((key) => `${fingerprint(key.value)} ${key.scattered}`));
  return JSON.stringify([distribution.hash, positions.map((keys) => keys.sort())]);
}

export class LayoutSearch {
  private readonly known = new WeakMap<PlanNode, readonly Variant[]>();
  private readonly planning: Planning;
  private readonly placer: ExchangePlacer;
  /** On one worker there are no exchanges to place, and each node has one variant. */
  private readonly isSpread: boolean;
  readonly costOf: (placed: PlanNode) => number;

  /** The search reads `shared` only for the references that it meets, and those subplans must have their layouts. */
  constructor(shared: QueryPlan["shared"], planning: Planning) {
    this.planning = planning;
    this.placer = new ExchangePlacer(shared, planning);
    this.isSpread = planning.workers > 1;
    this.costOf = createCostModel(planning);
  }

  /** The cheapest for each distribution of the node's rows, in order of cost. */
  variantsOf(node: PlanNode): readonly Variant[] {
    const variants = this.known.get(node) ?? this.shortlist(this.treesOf(node));
    this.known.set(node, variants);
    return variants;
  }

  cheapest(node: PlanNode): Variant {
    return present(this.variantsOf(node)[0]);
  }

  private treesOf(node: PlanNode): PlanNode[] {
    const read = asFilteredScan(node);
    if (read) {
      if (!hasLayouts(read.scan)) return [node];
      const scans = scanAlternatives(read.scan, this.planning.settings);
      return node === read.scan ? scans : scans.map((scan) => mapChildren(node, () => scan));
    }
    const isSpreadUnion = node.kind === "union" && this.isSpread;
    const combinations = isSpreadUnion ? this.alikeBranches(node) : this.allCombinations(childrenOf(node));
    return combinations.map((inputs) => mapChildren(node, (_, index) => present(inputs[index]).tree));
  }

  private allCombinations(children: readonly PlanNode[]): Variant[][] {
    return children.reduce<Variant[][]>(
      (lists, child) => lists.flatMap((list) => this.variantsOf(child).map((variant) => [...list, variant])),
      [[]],
    );
  }

  /** A union keeps a distribution only if all its branches have it, so only those combinations are tried. */
  private alikeBranches(union: Union): Variant[][] {
    const byDistribution = union.branches.map((branch) => {
      const keyOf = ({ placed }: Variant): string =>
        distributionKey(distributionOf({ ...union, branches: [{ ...branch, input: placed }] }));
      return new Map(
        this.variantsOf(branch.input)
          .toReversed()
          .map((variant) => [keyOf(variant), variant]),
      );
    });
    const alike = [...(byDistribution[0]?.keys() ?? [])]
      .map((key) => byDistribution.flatMap((variants) => variants.get(key) ?? []))
      .filter(({ length }) => length === union.branches.length);
    return [union.branches.map(({ input }) => this.cheapest(input)), ...alike];
  }

  private shortlist(trees: readonly PlanNode[]): Variant[] {
    const variants = trees.map((tree) => {
      spend(100);
      const placed = this.isSpread ? this.placer.place(tree) : tree;
      return { tree, placed, cost: this.costOf(placed) };
    });
    if (variants.length === 1) return variants;
    const best = new Map<string, Variant>();
    for (const variant of variants.sort((a, b) => a.cost - b.cost)) {
      const key = this.isSpread ? distributionKey(distributionOf(variant.placed)) : "";
      if (!best.has(key)) best.set(key, variant);
    }
    return [...best.values()].slice(0, MAX_VARIANTS);
  }
}
