/**
 * Picks one option for each table, to minimize the tables' own costs plus the queries' costs within a budget. Costing a
 * query means planning it, so both searches prune a choice as soon as it cannot win.
 */
import { present } from "../../types/errors.ts";
import { sum } from "../figures.ts";

export interface SearchOption {
  readonly cost: number;
  /** What it takes from the budget. */
  readonly size: number;
  readonly isAllowed: boolean;
  /** No other option of the table is expected to make a query cheaper than replication does. */
  readonly isReplicated: boolean;
}

/** For each table, the position of its option. */
export type Choice = readonly number[];

/** Options to take together, by table. */
export type Move = ReadonlyMap<number, number>;

/** A query. Its cost is never negative. */
export interface Term {
  readonly tables: readonly number[];
  /** Options of a table with equal views cost the query the same. */
  view(table: number, option: number): string;
  cost(choice: Choice): Promise<number>;
}

export interface Problem {
  readonly options: readonly (readonly SearchOption[])[];
  readonly terms: readonly Term[];
  readonly budget: number;
}

/** A choice is better only by more than rounding. */
const MIN_GAIN = 1e-3;
const MAX_EXACT_CHOICES = 50_000;
const MAX_EXACT_PLANS = 600;

const optionOf = ({ options }: Problem, table: number, option: number): SearchOption =>
  present(options[table]?.[option]);

const chosenOptions = (problem: Problem, choice: Choice): SearchOption[] =>
  choice.map((option, table) => optionOf(problem, table, option));

const allowedOf = ({ options }: Problem, table: number): number[] =>
  present(options[table]).flatMap(({ isAllowed }, option) => (isAllowed ? [option] : []));

export const applyMove = (choice: Choice, move: Move): Choice =>
  choice.map((option, table) => move.get(table) ?? option);

export const sizeOf = (problem: Problem, choice: Choice): number =>
  sum(chosenOptions(problem, choice).map(({ size }) => size));

const ownCostOf = (problem: Problem, choice: Choice): number =>
  sum(chosenOptions(problem, choice).map(({ cost }) => cost));

export async function costOf(problem: Problem, choice: Choice): Promise<number> {
  let cost = ownCostOf(problem, choice);
  for (const term of problem.terms) cost += await term.cost(choice);
  return cost;
}

/**
 * What the move adds to the cost, or Infinity once that is sure to reach `bound`. The costliest queries are planned
 * first: the rest can save at most their own cost, which allows an early exit.
 */
export async function costOfMove(problem: Problem, choice: Choice, move: Move, bound = Infinity): Promise<number> {
  const next = applyMove(choice, move);
  const affected: { term: Term; cost: number; mostSaved: number }[] = [];
  for (const term of problem.terms) {
    const changed = term.tables.filter(
      (table) => term.view(table, present(choice[table])) !== term.view(table, present(next[table])),
    );
    if (changed.length === 0) continue;
    const cost = await term.cost(choice);
    const canOnlyLose = changed.every((table) => optionOf(problem, table, present(choice[table])).isReplicated);
    affected.push({ term, cost, mostSaved: canOnlyLose ? 0 : cost });
  }
  let added = ownCostOf(problem, next) - ownCostOf(problem, choice);
  let mostSavedByRest = sum(affected.map(({ mostSaved }) => mostSaved));
  for (const { term, cost, mostSaved } of affected.sort((a, b) => b.cost - a.cost)) {
    if (added - mostSavedByRest >= bound) return Infinity;
    added += (await term.cost(next)) - cost;
    mostSavedByRest -= mostSaved;
  }
  return added;
}

export function isSmall(problem: Problem): boolean {
  const product = (counts: readonly number[]): number => counts.reduce((all, count) => all * count, 1);
  const plans = problem.terms.map(({ tables, view }) =>
    product(tables.map((table) => new Set(allowedOf(problem, table).map((option) => view(table, option))).size)),
  );
  const choices = product(problem.options.map((_, table) => allowedOf(problem, table).length));
  return choices <= MAX_EXACT_CHOICES && sum(plans) <= MAX_EXACT_PLANS;
}

/** Branch and bound over the tables in order. A query counts as soon as its last table has an option. */
export async function searchExactly(problem: Problem): Promise<Choice> {
  const { options, terms, budget } = problem;
  const due = options.map((_, table) => terms.filter(({ tables }) => Math.max(...tables) === table));
  const cheapest = options.map((_, table) =>
    Math.min(...allowedOf(problem, table).map((option) => optionOf(problem, table, option).cost)),
  );
  let best: { choice?: Choice; cost: number } = { cost: Infinity };

  /** `floor` is a lower bound: it counts each undecided table at its cheapest option. */
  async function extend(begun: Choice, floor: number, size: number): Promise<void> {
    const table = begun.length;
    if (table === options.length) {
      best = { choice: begun, cost: floor };
      return;
    }
    for (const position of allowedOf(problem, table)) {
      const option = optionOf(problem, table, position);
      const choice = [...begun, position];
      let cost = floor + option.cost - present(cheapest[table]);
      const canWin = (): boolean => size + option.size <= budget && cost < best.cost - MIN_GAIN;
      for (const term of present(due[table])) if (canWin()) cost += await term.cost(choice);
      if (canWin()) await extend(choice, cost, size + option.size);
    }
  }
  await extend([], sum(cheapest), 0);
  return present(best.choice, "a choice within the budget");
}

export const singleMoves = (problem: Problem, table: number): Move[] =>
  allowedOf(problem, table).map((option) => new Map([[table, option]]));

/** The move if it fits the budget; else its variants that make room by no longer replicating one other table. */
function withinBudget(problem: Problem, choice: Choice, move: Move): Move[] {
  const fits = (each: Move): boolean => sizeOf(problem, applyMove(choice, each)) <= problem.budget;
  if (fits(move)) return [move];
  return chosenOptions(problem, choice)
    .flatMap(({ size }, table) => (size > 0 && !move.has(table) ? singleMoves(problem, table).slice(0, 1) : []))
    .map((room) => new Map([...move, ...room]))
    .filter(fits);
}

/**
 * Hill climbing from the best of `starts`. `jointMoves` change several tables at once, so that the search can get from
 * one set of colocated tables to another.
 */
export async function searchLocally(
  problem: Problem,
  starts: readonly Choice[],
  jointMoves: readonly Move[],
  report: (round: number, share: number) => void,
): Promise<Choice> {
  let choice = present(starts[0]);
  for (const start of starts) if ((await costOf(problem, start)) < (await costOf(problem, choice))) choice = start;
  const moves = [...jointMoves, ...problem.options.flatMap((_, table) => singleMoves(problem, table))];
  for (let step = 0, sinceGain = 0; sinceGain < moves.length; step++, sinceGain++) {
    report(Math.floor(step / moves.length) + 1, (step % moves.length) / moves.length);
    for (const move of withinBudget(problem, choice, present(moves[step % moves.length]))) {
      if ((await costOfMove(problem, choice, move, -MIN_GAIN)) >= -MIN_GAIN) continue;
      choice = applyMove(choice, move);
      sinceGain = 0;
      break;
    }
  }
  return choice;
}
