/**
 * Chooses second layouts: greedily, by gain for each byte of the budget. The gain of a proposal is first guessed from
 * those that it includes, and only the most promising is planned, for the statements that could read it.
 */

import { formatBytes } from "../../config/units.ts";
import { present } from "../../types/errors.ts";
import { yieldToEventLoop } from "../event-loop.ts";
import { sum } from "../figures.ts";
import type { Copy } from "../layout.ts";
import { type Model, positionOf } from "../scoring/model.ts";
import type { TrafficEstimator } from "../scoring/traffic-estimator.ts";
import { CopyProposer, type Proposal } from "./copy-proposals.ts";
import {
  type Addition,
  type Budgets,
  copiesIn,
  covers,
  fitsIn,
  isReadByName,
  narrowed,
  sizeOfCopies,
  upkeepOf,
  withAdditions,
  withCopyReplaced,
  writesToCopy,
} from "./copy-sets.ts";
import { type CopyRead, type Design, type Outcome, outcomeOf } from "./design.ts";

/** Only the costliest statements are asked what they want. All count when a proposal is weighed. */
const MAX_ASKED = 100;
/** Nor is one asked whose exchanges and scans are less than this share of the workload's cost. */
const MIN_ASKED_SHARE = 0.001;

/** For one table. Every write pays for each, and so does every plan. */
const MAX_COPIES = 6;

export type DropCause = "unused" | "writes" | "budget";

export interface ChosenCopies {
  readonly design: Design;
  /** Why a layout that exists is dropped. One that is absent here is replaced by a wider one. */
  readonly dropped: ReadonlyMap<Copy, DropCause>;
  /** A layout that would have gained did not fit. */
  readonly isOutOfRoom: boolean;
}

class CopySearch {
  design: Design;
  readonly dropped = new Map<Copy, DropCause>();
  isOutOfRoom = false;
  private readonly model: Model;
  private readonly budgets: Budgets;
  /** Under `design`. */
  private readonly outcomes = new Map<TrafficEstimator, Outcome>();

  constructor(model: Model, design: Design, budgets: Budgets) {
    this.model = model;
    this.design = design;
    this.budgets = budgets;
  }

  async run(): Promise<void> {
    await this.adopt(this.design);
    await this.evict();
    const proposals = this.budgets.stored > 0 ? await this.collectProposals() : [];
    // The second round spends what the first one's pruning has freed.
    for (let round = 0; round < 2; round++) {
      await this.fill(proposals);
      await this.prune();
    }
  }

  private async adopt(design: Design): Promise<void> {
    const { estimators, inputs } = this.model;
    for (const each of this.outcomes.size === 0 ? estimators : this.touchedBy(design)) {
      await yieldToEventLoop(inputs.host);
      this.outcomes.set(each, outcomeOf(each, design, inputs));
    }
    this.design = design;
  }

  private touchedBy(next: Design): TrafficEstimator[] {
    return this.model.estimators.filter(({ tables }) => tables.some((id) => next.get(id) !== this.design.get(id)));
  }

  private costOf(estimator: TrafficEstimator): number {
    return present(this.outcomes.get(estimator)).cost;
  }

  private async gainOf(next: Design): Promise<number> {
    let gain = upkeepOf(this.model, this.design) - upkeepOf(this.model, next);
    for (const each of this.touchedBy(next)) {
      await yieldToEventLoop(this.model.inputs.host);
      gain += this.costOf(each) - outcomeOf(each, next, this.model.inputs).cost;
    }
    return gain;
  }

  private async collectProposals(): Promise<Proposal[]> {
    const { estimators, inputs } = this.model;
    const least = MIN_ASKED_SHARE * sum(estimators.map((each) => this.costOf(each)));
    const askers = estimators
      .filter((each) => this.costOf(each) >= least)
      .sort((a, b) => this.costOf(b) - this.costOf(a))
      .slice(0, MAX_ASKED);
    const proposer = new CopyProposer(this.model, this.budgets);
    const proposals: Proposal[] = [];
    for (const [index, asker] of askers.entries()) {
      inputs.host.report(`trying second layouts for statement ${index + 1} of ${askers.length}`);
      proposals.push(...(await proposer.propose(asker, this.design)));
    }
    return proposals;
  }

  /** What the statements would save, if each did as well as with the best of its proposals that the design includes. */
  private guessGain(next: Design, proposals: readonly Proposal[]): number {
    const isIncluded = ({ table, copy }: Addition): boolean =>
      present(next.get(table)).copies.some((each) => covers(each, copy));
    const isTouched = ({ table }: Addition): boolean => next.get(table) !== this.design.get(table);
    const gains = new Map<TrafficEstimator, number>();
    for (const { additions, asker, cost } of proposals) {
      if (additions.some(isTouched) && additions.every(isIncluded))
        gains.set(asker, Math.max(gains.get(asker) ?? 0, this.costOf(asker) - cost));
    }
    return sum(gains.values()) + upkeepOf(this.model, this.design) - upkeepOf(this.model, next);
  }

  private async fill(proposals: readonly Proposal[]): Promise<void> {
    const { model, budgets } = this;
    /** What planning has shown a proposal to gain at most. */
    const limits = new Map<Proposal, number>();
    for (let hasAdded = true; hasAdded; ) {
      const { stored } = sizeOfCopies(model, this.design);
      await yieldToEventLoop(model.inputs.host, `choosing second layouts: ${formatBytes(stored)} so far`);
      const gaining = proposals.flatMap((proposal) => {
        const next = withAdditions(this.design, proposal.additions);
        const gain =
          next === this.design ? 0 : Math.min(this.guessGain(next, proposals), limits.get(proposal) ?? Infinity);
        const isAllowed = proposal.additions.every(({ table }) => present(next.get(table)).copies.length <= MAX_COPIES);
        return gain > 0 && isAllowed
          ? [{ proposal, next, gain, bytes: Math.max(1, sizeOfCopies(model, next).stored - stored) }]
          : [];
      });
      const fitting = gaining.filter(({ next }) => fitsIn(model, next, budgets));
      const ranked = fitting.sort((a, b) => b.gain / b.bytes - a.gain / a.bytes);
      this.isOutOfRoom = fitting.length < gaining.length;
      let best: { next: Design; density: number } | undefined;
      for (const { proposal, next, gain: guess, bytes } of ranked) {
        if (best && best.density >= guess / bytes) break;
        const gain = await this.gainOf(next);
        if (gain < guess) limits.set(proposal, gain);
        if (gain / bytes > (best?.density ?? 0)) best = { next, density: gain / bytes };
      }
      if (best) await this.adopt(best.next);
      hasAdded = best !== undefined;
    }
  }

  private readsOf({ copy }: Addition): CopyRead[] {
    return [...this.outcomes.values()].flatMap(({ copyReads }) => copyReads.filter((read) => read.copy === copy));
  }

  private async drop(held: Addition, cause: DropCause): Promise<void> {
    this.dropped.set(held.copy, cause);
    await this.adopt(withCopyReplaced(this.design, held));
  }

  /** Drops the layouts that exist beyond the budgets: those that gain the least for their size. */
  private async evict(): Promise<void> {
    const { model, budgets } = this;
    while (!fitsIn(model, this.design, budgets)) {
      const size = sizeOfCopies(model, this.design);
      let worst: { held: Addition; density: number } | undefined;
      for (const held of copiesIn(model, this.design)) {
        if (size.stored <= budgets.stored && held.copy.layout.kind !== "replicated") continue;
        const without = withCopyReplaced(this.design, held);
        const density = -(await this.gainOf(without)) / Math.max(1, size.stored - sizeOfCopies(model, without).stored);
        if (density < (worst?.density ?? Infinity)) worst = { held, density };
      }
      await this.drop(present(worst).held, "budget");
    }
  }

  /** Drops what is not read or does not pay, and the columns of a new layout that nothing reads. */
  private async prune(): Promise<void> {
    const { model } = this;
    for (const held of copiesIn(model, this.design).reverse()) {
      if (isReadByName(model, held)) continue;
      const { copy, table } = held;
      const reads = this.readsOf(held);
      const isFree = copy.existing && writesToCopy(present(model.tables[positionOf(model, table)]), copy).length === 0;
      if (reads.length === 0) await this.drop(held, "unused");
      else if (!isFree && (await this.gainOf(withCopyReplaced(this.design, held))) > 0) await this.drop(held, "writes");
      else if (!copy.existing) {
        const slim = narrowed(
          copy,
          reads.flatMap(({ columns }) => columns),
        );
        const next = withCopyReplaced(this.design, held, slim);
        if (slim.columns.length < copy.columns.length && (await this.gainOf(next)) >= 0) await this.adopt(next);
      }
    }
  }
}

export async function chooseCopies(model: Model, design: Design, budgets: Budgets): Promise<ChosenCopies> {
  const search = new CopySearch(model, design, budgets);
  await search.run();
  return search;
}
