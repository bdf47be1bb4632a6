/** The tables' options and the workload's queries, as a problem for the search. */

import { memoize } from "../../plan/expression.ts";
import { present } from "../../types/errors.ts";
import { existingCopyBytes, uncompressedBytes } from "../design/storage.ts";
import { yieldToEventLoop } from "../event-loop.ts";
import { sum } from "../figures.ts";
import type { AdvisorInputs } from "../inputs.ts";
import { candidateKeys } from "../keys/candidates.ts";
import { clauseOf, type Layout, sameLayout } from "../layout.ts";
import type { TableFacts } from "../tables.ts";
import { TARGET_ENGINES } from "../target-engines.ts";
import { scannedBytes } from "../workload/join-graph.ts";
import type { Cluster } from "../workload/workload.ts";
import { trafficCost } from "./costs.ts";
import type { Offer } from "./imagined-tables.ts";
import { type LayoutOption, optionsOf, type TableLayoutOptions } from "./options.ts";
import type { Choice, Problem, Term } from "./search.ts";
import { TrafficEstimator } from "./traffic-estimator.ts";

export interface Model {
  readonly inputs: AdvisorInputs;
  /** The largest first. A table's position here is its number in the problem. */
  readonly tables: readonly TableLayoutOptions[];
  readonly estimators: readonly TrafficEstimator[];
  readonly problem: Problem;
  /** The tables' current layouts. */
  readonly current: Choice;
  /** The second layouts that the tables are taken to have while their keys are chosen. */
  readonly offerOf: (table: string) => Offer;
}

/** Unless the user says otherwise, this share of the data may be replicated, or as much as is already. */
const DEFAULT_BUDGET_SHARE = 0.1;

const MAX_MEASURED_FILTERS = 200;

export const optionAt = ({ tables }: Pick<Model, "tables">, choice: Choice, table: number): LayoutOption =>
  present(tables[table]?.options[present(choice[table])]);

const positionsIn = memoize(
  (tables: Model["tables"]) => new Map(tables.map(({ table }, position) => [table.id, position])),
);

/** -1 for a table that is not being advised on. */
export const positionOf = ({ tables }: Pick<Model, "tables">, id: string): number => positionsIn(tables).get(id) ?? -1;

/** A table that is not being advised on stays as it is. */
export function layoutsOf(model: Pick<Model, "tables" | "inputs">, choice: Choice): (table: string) => Layout {
  return (id) => {
    const position = positionOf(model, id);
    return position < 0 ? present(model.inputs.facts.get(id)).present : optionAt(model, choice, position).layout;
  };
}

/** The bytes exchanged in one run of the workload, or of the given queries. */
export const bytesMoved = (model: Model, choice: Choice, estimators = model.estimators): number =>
  sum(estimators.map((each) => each.query.weight * each.traffic(layoutsOf(model, choice), model.offerOf).bytes));

function termOf(estimator: TrafficEstimator, model: Pick<Model, "tables" | "inputs" | "offerOf">): Term {
  const { host, nodes } = model.inputs;
  const tables = estimator.tables.map((id) => positionOf(model, id)).filter((position) => position >= 0);
  const views = new Map(
    tables.map((position) => {
      const { table, options } = present(model.tables[position]);
      return [position, options.map(({ layout }) => clauseOf(estimator.effectiveLayout(table.id, layout)))];
    }),
  );
  const view = (table: number, option: number): string => present(views.get(table)?.[option]);
  const costs = new Map<string, number>();
  return {
    tables,
    view,
    async cost(choice) {
      const id = tables.map((table) => view(table, present(choice[table]))).join();
      if (!costs.has(id)) {
        await yieldToEventLoop(host);
        const traffic = estimator.traffic(layoutsOf(model, choice), model.offerOf);
        costs.set(id, estimator.query.weight * trafficCost(traffic, nodes));
      }
      return present(costs.get(id));
    },
  };
}

/** A table that can only be replicated is outside the budget. */
function searchOptions({ table, options }: TableLayoutOptions): Problem["options"][number] {
  const hasChoice = options.some(({ isAllowed, layout }) => isAllowed && layout.kind !== "replicated");
  return options.map(({ layout, isAllowed, costs }) => {
    const isReplicated = layout.kind === "replicated";
    return {
      cost: sum(Object.values(costs)),
      size: isReplicated && hasChoice ? table.bytes : 0,
      isAllowed,
      isReplicated,
    };
  });
}

function defaultBudget(tables: readonly TableFacts[]): number {
  const replicated = tables.flatMap((table) => [
    ...(table.present.kind === "replicated" ? [table.bytes] : []),
    ...table.copies.flatMap((copy) => (copy.layout.kind === "replicated" ? [uncompressedBytes(table, copy)] : [])),
  ]);
  return Math.max(DEFAULT_BUDGET_SHARE * sum(tables.map(({ bytes }) => bytes)), sum(replicated));
}

/** The statements that read the most come first. */
async function correctEstimators(
  estimators: readonly TrafficEstimator[],
  { host, facts }: AdvisorInputs,
): Promise<void> {
  const bytesRead = ({ query }: TrafficEstimator): number =>
    query.weight * sum(query.scans.map((use) => scannedBytes(use, facts)));
  let left = MAX_MEASURED_FILTERS;
  for (const [index, each] of estimators.toSorted((a, b) => bytesRead(b) - bytesRead(a)).entries()) {
    await yieldToEventLoop(host, `measuring filters of statement ${index + 1} of ${estimators.length}`);
    left -= await each.correct(host, left);
  }
}

export async function buildModel(
  advised: readonly TableFacts[],
  inputs: AdvisorInputs,
  cluster: Cluster,
  { budget = defaultBudget(advised), storageBudget }: { budget?: number; storageBudget: number },
): Promise<Model> {
  const { host, facts, nodes, queries } = inputs;
  const estimators = queries.map((query) => new TrafficEstimator(query, facts, cluster));
  await correctEstimators(estimators, inputs);
  const isForSkein = inputs.dialect === TARGET_ENGINES.skein;
  const keepsCopies = isForSkein && existingCopyBytes(advised) <= storageBudget;
  const offerOf = (id: string): Offer => {
    const { order, copies } = present(facts.get(id));
    return { sortKey: order.sortKey, copies: keepsCopies ? copies : [] };
  };
  const presentCosts = new Map<string, number>();
  for (const [index, each] of estimators.entries()) {
    await yieldToEventLoop(host, `planning statement ${index + 1} of ${estimators.length}`);
    const traffic = each.traffic((id) => present(facts.get(id)).present, offerOf);
    const cost = each.query.weight * trafficCost(traffic, nodes);
    for (const id of each.tables) presentCosts.set(id, (presentCosts.get(id) ?? 0) + cost);
  }
  const largestFirst = advised.toSorted((a, b) => b.bytes - a.bytes || a.id.localeCompare(b.id));
  const candidates = await candidateKeys(largestFirst, inputs);
  const tables = largestFirst.map((table) => {
    const standing = { presentCost: presentCosts.get(table.id) ?? 0, canKeep: isForSkein && table.isManaged };
    return optionsOf(table, present(candidates.get(table.id)), estimators, standing, inputs);
  });
  const terms = estimators
    .map((each) => termOf(each, { tables, inputs, offerOf }))
    .filter((term) => term.tables.length > 0);
  const current = tables.map(({ table, options }) =>
    options.findIndex(({ layout }) => sameLayout(layout, table.present)),
  );
  return {
    inputs,
    tables,
    estimators,
    problem: { options: tables.map(searchOptions), terms, budget },
    current,
    offerOf,
  };
}
