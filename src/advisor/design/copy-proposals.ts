/**
 * Finds the second layouts that a statement would gain from, by offering it all that it could use and seeing which the
 * optimizer takes. The largest of those is then withheld, and so on, which gives cheaper ways to part of the gain.
 */

import { present } from "../../types/errors.ts";
import { isHashable } from "../../types/sql-type.ts";
import { yieldToEventLoop } from "../event-loop.ts";
import type { KeyCandidate } from "../keys/candidates.ts";
import { measureKey } from "../keys/measurement.ts";
import { nullObjection, staticObjections } from "../keys/objections.ts";
import { hasEnoughValues } from "../keys/proposals.ts";
import type { Layout } from "../layout.ts";
import { type Copy, hashLayout, type Key, keyOf, keyText, REPLICATED, sameLayout, shapeOf } from "../layout.ts";
import { mayReadCopies } from "../scoring/imagined-tables.ts";
import { type Model, positionOf } from "../scoring/model.ts";
import type { TrafficEstimator } from "../scoring/traffic-estimator.ts";
import { isSkewed } from "../skew.ts";
import { sameKey, usesOf } from "../workload/join-graph.ts";
import { type ScanUse, usesKey } from "../workload/usage.ts";
import { type Addition, type Budgets, fitsIn, narrowed, sizeOfCopies, withAdditions } from "./copy-sets.ts";
import { type Design, outcomeOf, shareScanned, type TableDesign } from "./design.ts";

/** Layouts to add together, and what the statement that asked for them would cost then. */
export interface Proposal {
  readonly additions: readonly Addition[];
  readonly asker: TrafficEstimator;
  readonly cost: number;
}

/** How many times a statement is asked again, with one layout fewer. */
const MAX_ROUNDS = 4;
/** A copy for its order alone must let a scan skip this much more. */
const MAX_SORTED_SHARE = 0.5;

export class CopyProposer {
  private readonly model: Model;
  private readonly budgets: Budgets;
  /** By table and key. */
  private readonly evenKeys = new Map<string, boolean>();

  constructor(model: Model, budgets: Budgets) {
    this.model = model;
    this.budgets = budgets;
  }

  async propose(asker: TrafficEstimator, design: Design): Promise<Proposal[]> {
    const { inputs } = this.model;
    const { cost } = outcomeOf(asker, design, inputs);
    const proposals: Proposal[] = [];
    let offered = asker.query.scans
      .filter(({ table }) => positionOf(this.model, table) >= 0 && mayReadCopies(asker.query, table))
      .flatMap((use) =>
        this.copiesFor(use, present(design.get(use.table))).map((copy) => ({ table: use.table, copy })),
      );
    const fits = (addition: Addition): boolean => fitsIn(this.model, withAdditions(design, [addition]), this.budgets);
    const withhold = (withheld: readonly Addition[]): void => {
      offered = offered.filter(
        ({ table, copy }) => !withheld.some((each) => each.table === table && shapeOf(each.copy) === shapeOf(copy)),
      );
    };
    for (let round = 0; round < MAX_ROUNDS && offered.length > 0; ) {
      await yieldToEventLoop(inputs.host);
      const outcome = outcomeOf(asker, withAdditions(design, offered), inputs);
      const additions = outcome.copyReads.flatMap(({ table, copy, columns }) =>
        design.get(table)?.copies.includes(copy) ? [] : [{ table, copy: narrowed(copy, columns) }],
      );
      if (additions.length === 0) break;
      const uneven = await this.unevenAmong(additions);
      withhold(uneven);
      if (uneven.length > 0) continue;
      if (outcome.cost < cost) proposals.push({ additions, asker, cost: outcome.cost });
      // What cannot fit was offered only to tell the user that a larger budget would gain.
      if (additions.every(fits)) {
        const sizes = additions.map((addition) => sizeOfCopies(this.model, withAdditions(design, [addition])).stored);
        withhold([present(additions[sizes.indexOf(Math.max(...sizes))])]);
        round++;
      } else withhold(additions.filter((addition) => !fits(addition)));
      offered = offered.filter(fits);
    }
    return proposals;
  }

  private copiesFor(use: ScanUse, design: TableDesign): Copy[] {
    const { dialect } = this.model.inputs;
    const { table, layout, order } = design;
    const columns = table.columns.filter(({ name }) => use.fields.includes(name));
    if (columns.length === 0 || columns.length < use.fields.length) return [];
    const copyOf = (placed: Layout, sortKey: Key = order.sortKey.slice(0, 1)): Copy =>
      narrowed({ layout: placed, sortKey, columns: [] }, use.fields);
    const keys = layout.kind === "replicated" ? [] : this.keysFor(use, design);
    const isLookedUp = (key: Key): boolean => key.every((name) => use.lookups.has(name));
    const hashed = keys.map((key) => copyOf(hashLayout(key), dialect.hasSortKeys && isLookedUp(key) ? key : undefined));
    const sorted = columns
      .filter(({ name, type }) => dialect.hasSortKeys && use.constraint.has(name) && isHashable(type))
      .map(({ name }) => copyOf(layout, [name]))
      .filter((copy) => shareScanned(use, design, copy) <= MAX_SORTED_SHARE * shareScanned(use, design));
    const isReplicable = dialect.hasReplicas && layout.kind !== "replicated" && use.joined.size > 0;
    return [...hashed, ...sorted, ...(isReplicable ? [copyOf(REPLICATED)] : [])];
  }

  /** Each column that the scan has a use for, and the longer keys that were found for the table itself. */
  private keysFor(use: ScanUse, { table, layout }: TableDesign): Key[] {
    const { dialect, nodes } = this.model.inputs;
    const singles = table.columns.flatMap(({ name, type }) => (isHashable(type) ? [[name]] : []));
    const longer = this.candidatesOf(table.id).flatMap(({ key }) => (key.length > 1 ? [key] : []));
    // A copy enforces no key, and an update moves its rows.
    const rules = { ...dialect, enforcesUniqueKeys: false };
    return [...singles, ...longer].filter(
      (key) =>
        usesKey(use, key) &&
        !sameLayout(hashLayout(key), layout) &&
        hasEnoughValues(table, key, nodes) &&
        this.evenKeys.get(table.id + keyText(key)) !== false &&
        staticObjections(table, key, usesOf([], table.id, key), rules).length === 0,
    );
  }

  private candidatesOf(table: string): readonly KeyCandidate[] {
    return present(this.model.tables[positionOf(this.model, table)]).candidates;
  }

  /** A key is measured only once the optimizer has wanted it. */
  private async unevenAmong(additions: readonly Addition[]): Promise<Addition[]> {
    const { host, facts, nodes, dialect } = this.model.inputs;
    const uneven: Addition[] = [];
    for (const addition of additions.filter(({ copy }) => copy.layout.kind === "hashed")) {
      const { table } = addition;
      const key = keyOf(addition.copy.layout);
      const id = table + keyText(key);
      if (!this.evenKeys.has(id)) {
        const known = this.candidatesOf(table).find((each) => sameKey(each.key, key))?.measurement;
        const measurement = known ?? (await measureKey(host, present(facts.get(table)), key, nodes));
        this.evenKeys.set(id, !isSkewed(measurement.rowsPerNode) && nullObjection(measurement, dialect).length === 0);
      }
      if (!this.evenKeys.get(id)) uneven.push(addition);
    }
    return uneven;
  }
}
