/**
 * Adds an exchange wherever an operator needs rows to be somewhere that they are not. Placing a plan again, without its
 * exchanges, gives the same plan unless the estimates have changed; that is how a running query re-decides.
 */

import { distributionOf, isGroupedBy, isKey, isPartitioned } from "../../plan/distribution.ts";
import { validateDistribution } from "../../plan/distribution-validation.ts";
import type { Expression } from "../../plan/expression.ts";
import { isVolatile } from "../../plan/expression-traits.ts";
import type { PlanNode, QueryPlan, Union, Window } from "../../plan/nodes.ts";
import {
  childrenOf,
  mapChildren,
  mapTrees,
  nodesOf,
  readsWorkingTable,
  transformUp,
  treesOf,
} from "../../plan/traversal.ts";
import { VALIDATES_PLANS } from "../../plan/validation.ts";
import { present } from "../../types/errors.ts";
import type { Planning } from "../planning.ts";
import { partialLimit } from "../rules/limit-early.ts";
import { distributeAggregate } from "./aggregate-distribution.ts";
import { spreadHotPartitions } from "./hot-partitions.ts";
import { distributeJoin } from "./join-distribution.ts";
import { gather, gatherIfPartitioned, repartition, repartitionByRanges } from "./moves.ts";
import type { Preference } from "./preferred-keys.ts";
import { findPreferences, narrowKeys } from "./preferred-keys.ts";

/** Adds the exchanges to the trees of one plan, and caches the result for each node. */
export class ExchangePlacer {
  private readonly known = new WeakMap<PlanNode, PlanNode>();
  private readonly shared: QueryPlan["shared"];
  private readonly planning: Planning;
  private readonly preferences: ReadonlyMap<PlanNode, readonly Preference[]>;

  constructor(
    shared: QueryPlan["shared"],
    planning: Planning,
    preferences: ReadonlyMap<PlanNode, readonly Preference[]> = new Map(),
  ) {
    this.preferences = preferences;
    this.shared = shared;
    this.planning = planning;
  }

  place(node: PlanNode): PlanNode {
    const placed =
      this.known.get(node) ??
      this.withOwnExchanges(
        mapChildren(node, (child) => this.place(child)),
        this.preferences.get(node),
      );
    this.known.set(node, placed);
    return placed;
  }

  private withOwnExchanges(node: PlanNode, above: readonly Preference[] = []): PlanNode {
    const { planning } = this;
    if (node.kind === "recursion" || readsWorkingTable(node)) return inOneTask(node);
    switch (node.kind) {
      case "join": {
        const sizes = { left: planning.estimator.sizeOf(node.left), right: planning.estimator.sizeOf(node.right) };
        return spreadHotPartitions(distributeJoin(node, sizes, planning), planning);
      }
      case "aggregate":
        return distributeAggregate(node, planning, above);
      case "window": {
        const keys = hashableKeys(node);
        if (node.partial || isGroupedBy(distributionOf(node.input), keys)) return node;
        if (keys.length === 0) return { ...node, input: gather(node.input) };
        return { ...node, input: repartition(node.input, narrowKeys(node.input, keys, above, planning)) };
      }
      case "ranges":
        return repartition(node, [node.column]);
      case "limit":
        if (node.partial || !isPartitioned(distributionOf(node.input))) return node;
        return {
          ...node,
          input: gather((!node.merging && partialLimit(node, node.input)) || node.input),
          merging: true,
        };
      case "union":
        return distributeUnion(node);
      case "reference": {
        const distribution = distributionOf(this.place(present(this.shared.get(node.shared))));
        // A shared subplan is a stage, and a stage over replicated rows runs as one task.
        return { ...node, distribution: isPartitioned(distribution) ? distribution : { kind: "single" } };
      }
      default:
        return node;
    }
  }
}

export const hashableKeys = ({ partitionBy }: Window): Expression[] =>
  partitionBy.filter((key) => key.kind !== "constant" && !isVolatile(key));

/** A recursion runs in one task. The inputs that are the same in every round are computed where they are, and gathered. */
function inOneTask(node: PlanNode): PlanNode {
  const gathered = mapChildren(node, gatherIfPartitioned);
  const placement = { distribution: "colocated", reason: "one task runs the recursion" } as const;
  return gathered.kind === "join" ? { ...gathered, placement } : gathered;
}

/**
 * If any branch is partitioned, the replicated and single ones are repartitioned round-robin, so that no row repeats.
 */
function distributeUnion(node: Union): PlanNode {
  if (!node.branches.some(({ input }) => isPartitioned(distributionOf(input)))) return node;
  return mapChildren(node, (input) => (isPartitioned(distributionOf(input)) ? input : repartition(input, [])));
}

/** Whether the root's exchange is only the way to the client: its input's tasks encode the result's rows themselves. */
export function deliversResult({ root, target, orderBy }: QueryPlan, workers: number): boolean {
  if (target || root.kind !== "exchange" || root.type !== "gather") return false;
  const { input } = root;
  return (
    workers === 1 ||
    orderBy.length === 0 ||
    !isPartitioned(distributionOf(input)) ||
    (input.kind === "exchange" && input.order !== undefined)
  );
}

export const isStoredTable = (node: PlanNode): boolean => node.kind === "scan" && node.table.layout?.kind !== "inline";

/** Brings the root's rows to where the table's writers need them, or to the client. */
export function addOutputExchange(
  root: PlanNode,
  { target, outputs, orderBy }: QueryPlan,
  planning: Planning,
): PlanNode {
  if (orderBy.length > 0 && isPartitioned(distributionOf(root))) {
    const isLarge = (planning.estimator.of(root)?.rows ?? Infinity) >= planning.settings.minRangeRows;
    if (!isLarge) return gather(root);
    const ranges = repartitionByRanges(root, orderBy);
    return target?.placement.kind === "anywhere" ? ranges : gather(ranges);
  }
  const placement = target?.placement ?? { kind: "single" };
  if (placement.kind !== "hashed") return placement.kind === "anywhere" ? root : gatherIfPartitioned(root);
  const keys = placement.outputs.map((position) => present(outputs[position]).column);
  const distribution = distributionOf(root);
  const isInPlace =
    distribution.kind === "hashed" &&
    !distribution.hash &&
    distribution.keys.length === keys.length &&
    distribution.keys.every((position, index) => isKey(position, present(keys[index]), true));
  return isInPlace ? root : repartition(root, keys);
}

export const endsOnCoordinator = ({ target }: Pick<QueryPlan, "target">): boolean =>
  !target || target.placement.kind === "coordinator";

/** Whether the whole plan can be one task: it has one worker, or nothing for workers to read. */
export const isOneTask = (plan: QueryPlan, workers: number): boolean =>
  workers === 1 ||
  (endsOnCoordinator(plan) &&
    treesOf(plan)
      .flatMap(nodesOf)
      .every((node) => node.kind !== "remote" && !isStoredTable(node)));

/** Whether the fragment that ends in this node reads a stored table. */
const fragmentReadsTable = (node: PlanNode): boolean =>
  isStoredTable(node) || (node.kind !== "exchange" && childrenOf(node).some(fragmentReadsTable));

function addExchanges(plan: QueryPlan, planning: Planning): QueryPlan {
  /** The coordinator reads tables only if it is the one worker. */
  const gatherToCoordinator = (placed: QueryPlan, trees: readonly PlanNode[]): QueryPlan =>
    endsOnCoordinator(plan) && !planning.isLocal && trees.some(fragmentReadsTable)
      ? { ...placed, root: gather(placed.root) }
      : placed;
  if (isOneTask(plan, planning.workers)) {
    const placement = { distribution: "colocated", reason: "one task runs the whole query" } as const;
    const placed = mapTrees(plan, (tree) =>
      transformUp(tree, (node) => (node.kind === "join" ? { ...node, placement } : node)),
    );
    return gatherToCoordinator(placed, treesOf(placed));
  }
  const placement = new ExchangePlacer(plan.shared, planning, findPreferences(plan, planning));
  const placed = mapTrees(plan, (tree) => placement.place(tree));
  const root = addOutputExchange(placed.root, plan, planning);
  return gatherToCoordinator({ ...placed, root }, [root]);
}

export function placeExchanges(plan: QueryPlan, planning: Planning): QueryPlan {
  const placed = addExchanges(plan, planning);
  if (VALIDATES_PLANS && planning.workers > 1) validateDistribution(placed, planning.stages);
  return placed;
}
