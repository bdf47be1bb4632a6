/**
 * Cuts a plan into fragments as it runs. The part below an exchange becomes a stage once its own inputs are complete, and
 * a `Remote` takes its place in the plan. What is left is placed again each time, now from the stages' true sizes.
 */

import { distributionOf, hashedOn, isPartitioned, SINGLE } from "../../plan/distribution.ts";
import { validateFragment } from "../../plan/distribution-validation.ts";
import type { Column } from "../../plan/expression.ts";
import {
  countPieces,
  type Fragment,
  type FragmentOutput,
  operatorsOf,
  remoteOf,
  type StageOutcome,
} from "../../plan/fragment.ts";
import type { Join, PlanNode, QueryPlan, Remote } from "../../plan/nodes.ts";
import { childrenOf, mapChildren, mapTrees, nodesOf, outputsOf, transformUp, treesOf } from "../../plan/traversal.ts";
import { VALIDATES_PLANS } from "../../plan/validation.ts";
import { present } from "../../types/errors.ts";
import { gather, isDelivery, withDeliveries, withoutExchanges } from "../exchanges/moves.ts";
import { deliversResult, isOneTask, placeExchanges } from "../exchanges/placement.ts";
import { filteringKeyOf } from "../joins/filtering-key.ts";
import type { StageCuts, StageDescription } from "../learning/stage-signatures.ts";
import { describeStage } from "../learning/stage-signatures.ts";
import type { Subplan } from "../learning/subplan.ts";
import type { OptimizedPlan } from "../optimizer.ts";
import type { Planning } from "../planning.ts";
import { bytesPerRow, type Estimate } from "../stats/estimate.ts";
import { Estimator } from "../stats/estimator.ts";
import { correctEstimate } from "../stats/measured.ts";
import { reviseBuildSides } from "./build-sides.ts";
import { dictionariesPay } from "./dictionaries.ts";
import { type DynamicFilter, filtersBelow, filtersOf, withDynamicFilters } from "./dynamic-filters.ts";
import { isLookup } from "./lookups.ts";
import { RangeCutter } from "./range-cutter.ts";

export interface PlannedStage {
  readonly fragment: Fragment;
  /** The estimates at the time that the stage was cut. */
  readonly estimator: Estimator;
  /** Set under a LIMIT without ORDER BY: the stage can stop once it has written this many rows. */
  readonly enoughRows?: number;
  /** Set if its size can be learned. */
  readonly description?: StageDescription;
}

/** What a join passes down its probe side. */
interface ProbeContext {
  /** The build side is still running. Its size or its keys may make a repartition here unnecessary, or smaller. */
  readonly waits: boolean;
  readonly filters: readonly DynamicFilter[];
}

const MIN_SPARED_BYTES = 8 * 2 ** 20;

const MAX_MERGED_ROWS = 60_000;

/** More than any plan needs. Past it, replanning is in a loop that would fill the disk. */
const MAX_STAGES_PER_NODE = 8;

const NO_PROBE: ProbeContext = { waits: false, filters: [] };

/** A LIMIT without ORDER BY takes any rows. */
const rowsEnoughFor = (reader: PlanNode | undefined): number | undefined =>
  reader?.kind === "limit" && reader.orderBy.length === 0 && reader.count !== undefined
    ? reader.offset + reader.count
    : undefined;

export class StagePlanner {
  private readonly optimized: OptimizedPlan;
  private plan: QueryPlan;
  private planning: Planning;
  private readonly estimates = new Map<number, Estimate | undefined>();
  private readonly subplans = new Map<number, Subplan | undefined>();
  private readonly outcomes = new Map<number, StageOutcome>();
  private readonly fragments: Fragment[] = [];
  /** Stages whose repartition was skipped because they have few groups. */
  private readonly mergeable = new Set<number>();
  private readonly maxStages: number;
  private ready: PlannedStage[] = [];
  /** The stage that has sorted the ranges of the rows to write. */
  private sorted: Remote | undefined;
  private readonly ranges = new RangeCutter({
    outcomes: this.outcomes,
    spool: (root) => this.spool(root),
    launch: (root, output) => this.launchTree(root, output),
  });

  constructor(optimized: OptimizedPlan) {
    const { plan, planning } = optimized;
    this.optimized = optimized;
    this.plan = plan;
    this.planning = { ...planning, stages: this.fragments };
    this.maxStages = (treesOf(plan).flatMap(nodesOf).length + 1) * MAX_STAGES_PER_NODE;
  }

  /** The stages that can start now, each given once. The last of all has the plan's own output. */
  next(): PlannedStage[] {
    const estimator = new Estimator({
      ...this.planning.estimator.sources,
      shared: this.plan.shared,
      stages: this.estimates,
      stageSubplans: this.subplans,
    });
    this.planning = { ...this.planning, estimator, partitionRows: (stage) => this.outcomes.get(stage)?.partitionRows };
    this.ready = [];
    if (this.ranges.result) {
      this.sortRanges(this.ranges.result);
      return this.ready;
    }
    const isWhole = isOneTask(this.plan, this.planning.workers);
    const placed = placeExchanges(isWhole ? this.plan : reviseBuildSides(this.plan, this.planning), this.planning);
    const { root } = placed;
    const isDelivered = root.kind === "exchange" && deliversResult(placed, this.planning.workers);
    const last = isDelivered ? { ...placed, root: root.input } : placed;
    const rest = isWhole ? this.cutWhole(last) : this.cutShared(mapTrees(last, (tree) => this.cut(tree, NO_PROBE)));
    const isLast = isWhole ? this.ready.length === 0 : this.isComplete(rest.root);
    if (isLast) this.launchRoot(rest, isWhole && last === placed);
    this.plan = mapTrees(rest, withoutExchanges);
    return this.ready;
  }

  recordOutcome(stage: number, outcome: StageOutcome): void {
    this.outcomes.set(stage, outcome);
    this.estimates.set(
      stage,
      correctEstimate(this.estimates.get(stage), present(this.fragments[stage]).columns, outcome),
    );
    if (!this.mergeable.has(stage) || outcome.rows > MAX_MERGED_ROWS) return;
    const markMerged = (node: PlanNode): PlanNode =>
      node.kind === "remote" && node.stage === stage ? { ...node, delivery: "merged" } : node;
    this.plan = mapTrees(this.plan, (tree) => transformUp(tree, markMerged));
  }

  /** The last stage sorts the ranges, unless it is one task that writes them all. That gets them sorted, in turn. */
  private sortRanges(ranges: Remote): void {
    const { target, orderBy } = this.plan;
    if (!this.isComplete(this.sorted ?? ranges)) return;
    if (!target || target.placement.kind === "anywhere") this.launchRoot({ ...this.plan, root: ranges }, false);
    else if (this.sorted) this.launchRoot({ ...this.plan, root: gather(this.sorted), orderBy: [] }, false);
    else this.sorted = remoteOf(this.launchTree(ranges, { kind: "spool", orderBy }), ranges.distribution);
  }

  /** With one worker, the only exchange that can be left takes rows to the coordinator, which writes them. */
  private cutWhole(plan: QueryPlan): QueryPlan {
    const { root, shared } = plan;
    if (root.kind !== "exchange") return plan;
    const fragment = { root: root.input, tasks: "single", output: { kind: "spool" }, shared: [...shared] } as const;
    return { ...plan, shared: new Map(), root: remoteOf(this.launch(fragment), SINGLE) };
  }

  /** Whether the node can run now, as part of one fragment. */
  private isComplete(node: PlanNode): boolean {
    if (node.kind === "remote") return this.outcomes.has(node.stage);
    if (node.kind === "reference" || (node.kind === "exchange" && !isDelivery(node))) return false;
    return childrenOf(node).every((child) => this.isComplete(child));
  }

  private cut(node: PlanNode, probing: ProbeContext, reader?: PlanNode): PlanNode {
    const below = (index: number): ProbeContext => ({
      ...probing,
      filters: filtersBelow(node, index, probing.filters),
    });
    if (node.kind === "join") {
      const { settings } = this.planning;
      const build = this.cut(node.right, { ...below(1), waits: false });
      const right = this.isWorthMeasuring(node, build) ? this.spool(build) : build;
      const isBuilt = this.isComplete(right);
      const waits =
        probing.waits || (!isBuilt && (settings.dynamicFiltering || settings.joinDistribution === "automatic"));
      const own = isBuilt && settings.dynamicFiltering ? filtersOf({ ...node, right }) : [];
      return { ...node, right, left: this.cut(node.left, { waits, filters: [...below(0).filters, ...own] }) };
    }
    const rebuilt = mapChildren(node, (child, index) => this.cut(child, below(index), node));
    if (rebuilt.kind !== "exchange" || isDelivery(rebuilt) || !this.isComplete(rebuilt.input)) return rebuilt;
    if (rebuilt.type !== "repartition") return this.spool(rebuilt.input, { enoughRows: rowsEnoughFor(reader) });
    if (rebuilt.order) return this.ranges.cutResult(rebuilt, rebuilt.order, this.planning);
    if (rebuilt.input.kind === "ranges") return this.ranges.cutNumbered(rebuilt, rebuilt.input, this.planning);
    if (probing.waits) return rebuilt;
    const { input } = rebuilt;
    // A stage that was too large to merge has been filtered already, and is now only repartitioned.
    const wasTried = input.kind === "remote" && this.mergeable.has(input.stage);
    const root = wasTried ? input : withDynamicFilters(input, probing.filters, this.outcomes, this.planning);
    const cuts = wasTried ? {} : { filtered: { input, filters: probing.filters } };
    if ((reader?.kind === "aggregate" || reader?.kind === "window") && input.kind !== "remote" && this.isSmall(root)) {
      const remote = this.spool(root, cuts);
      this.mergeable.add(remote.stage);
      return remote;
    }
    const output = { kind: "repartition", keys: rebuilt.keys } as const;
    return remoteOf(this.launchTree(root, output, cuts), hashedOn(rebuilt.keys));
  }

  /**
   * Whether one task can merge the rows. Every worker may output every partial group, and estimates get a margin of 2.
   */
  private isSmall(root: PlanNode): boolean {
    const { estimator, workers } = this.planning;
    const copies = root.kind === "aggregate" && root.partial ? workers : 1;
    return (estimator.of(root)?.rows ?? Infinity) * copies <= MAX_MERGED_ROWS / 2;
  }

  /** Whether to give a colocated build side its own stage, because its true size or keys may save a large shuffle. */
  private isWorthMeasuring({ left }: Join, build: PlanNode): boolean {
    const { estimator, settings } = this.planning;
    const isUnseen = build.kind !== "remote" && build.kind !== "exchange" && isPartitioned(distributionOf(build));
    if (left.kind !== "exchange" || !isUnseen || settings.joinDistribution !== "automatic" || !this.isComplete(build))
      return false;
    const isFiltered = nodesOf(build).some(({ kind }) => kind === "filter" || kind === "join");
    return (
      isFiltered &&
      (estimator.sizeOf(left) ?? 0) > Math.max(MIN_SPARED_BYTES, (estimator.sizeOf(build) ?? Infinity) * 2)
    );
  }

  /** A shared subplan is a stage whose pieces stay where they are made. */
  private cutShared(plan: QueryPlan): QueryPlan {
    const started = new Map<number, Remote>();
    for (const [id, tree] of plan.shared) {
      if (this.isComplete(tree)) started.set(id, this.spool(tree));
      // One that ends in a repartition has just become a stage.
      else if (tree.kind === "remote" && tree.fields.every(({ column, source }) => column === source))
        started.set(id, tree);
    }
    const readFromStage = (node: PlanNode): PlanNode => {
      const remote = node.kind === "reference" && started.get(node.shared);
      return remote ? { ...remote, fields: node.fields } : node;
    };
    const shared = new Map([...plan.shared].filter(([id]) => !started.has(id)));
    return started.size === 0 ? plan : mapTrees({ ...plan, shared }, (tree) => transformUp(tree, readFromStage));
  }

  private spool(root: PlanNode, cuts?: StageCuts): Remote {
    const distribution = distributionOf(root);
    return remoteOf(
      this.launchTree(root, { kind: "spool" }, cuts),
      isPartitioned(distribution) ? distribution : SINGLE,
    );
  }

  private launchTree(root: PlanNode, output: FragmentOutput, cuts?: StageCuts): Fragment {
    const tasks = isPartitioned(distributionOf(root)) ? "partitioned" : "single";
    return this.launch({ root: withDeliveries(root), tasks, output, shared: [] }, outputsOf(root), cuts);
  }

  /** The coordinator runs it only if no worker is needed, or if the rows must be written in the process that commits. */
  private launchRoot({ root, outputs, orderBy, shared, target }: QueryPlan, isWholePlan: boolean): void {
    const output: FragmentOutput = target ? { kind: "write", target, orderBy } : { kind: "client", orderBy };
    const isSpread = !isWholePlan && this.planning.workers > 1 && isPartitioned(distributionOf(root));
    const onWorkers = isSpread ? "partitioned" : "single";
    const isOnCoordinator = target ? target.placement.kind === "coordinator" : isWholePlan;
    const fragment = {
      root: withDeliveries(root),
      tasks: isOnCoordinator ? "coordinator" : onWorkers,
      output,
      shared: [...shared],
      isLookup: isOnCoordinator && !target && isLookup(this.optimized),
    } as const;
    this.launch(
      fragment,
      outputs.map(({ column }) => column),
    );
  }

  private launch(
    parts: Omit<Fragment, "id" | "columns">,
    columns: readonly Column[] = outputsOf(parts.root),
    cuts: StageCuts = {},
  ): Fragment {
    const forKernel = (tree: PlanNode): PlanNode =>
      transformUp(tree, (node) => {
        if (node.kind === "window") return this.ranges.withoutRangePartition(node);
        const key = node.kind === "join" && filteringKeyOf(node, this.planning);
        return key ? { ...node, filteringKey: key.position } : node;
      });
    const shared = parts.shared.map(([id, tree]) => [id, forKernel(tree)] as const);
    const { estimator, workers } = this.planning;
    const grouped = operatorsOf(parts).map((node) =>
      node.kind === "aggregate" && node.keys.length > 0 ? (estimator.of(node.input)?.rows ?? 0) : 0,
    );
    const groupedRows = grouped.reduce((a, b) => Math.max(a, b)) / (parts.tasks === "partitioned" ? workers : 1);
    const estimate =
      parts.tasks === "coordinator" && parts.output.kind === "client" ? undefined : estimator.of(parts.root);
    const rowBytes = estimate && bytesPerRow(estimate, columns);
    const writesPieces = parts.output.kind === "spool" || parts.output.kind === "repartition";
    const hasDictionaries = writesPieces && estimate && dictionariesPay(columns, estimate, countPieces(parts, workers));
    const id = this.fragments.length;
    const fragment = {
      ...parts,
      root: forKernel(parts.root),
      shared,
      id,
      columns,
      groupedRows,
      rowBytes,
      hasDictionaries,
    };
    if (VALIDATES_PLANS && workers > 1) validateFragment(fragment, this.fragments);
    if (this.fragments.push(fragment) > this.maxStages) throw new Error("The plan keeps asking for more stages");
    if (writesPieces) this.estimates.set(id, estimate);
    const { describer } = estimator;
    // Without the changes for the kernel, which rest on what only a run can know.
    const description =
      describer &&
      describeStage({ ...fragment, root: parts.root }, cuts, describer, { stages: this.fragments, workers });
    this.subplans.set(id, description?.subplan);
    this.ready.push({ fragment, estimator, enoughRows: cuts.enoughRows, description });
    return fragment;
  }
}
