/** Solves the model: exhaustively if it is small, else by a local search that the join graph guides. */
import { present } from "../../types/errors.ts";
import { formatPercent } from "../figures.ts";
import { hashLayout, sameLayout } from "../layout.ts";
import { edgesFrom, type JoinEnd } from "../workload/join-graph.ts";
import { type Model, positionOf } from "./model.ts";
import { applyMove, type Choice, isSmall, type Move, searchExactly, searchLocally, sizeOf } from "./search.ts";

/** A table that is this many times smaller than its partner is cheap to send to it. */
const MAX_SIZE_RATIO = 200;

function optionFor(model: Model, { table: id, key }: JoinEnd): [table: number, option: number] | undefined {
  const table = positionOf(model, id);
  const options = model.tables[table]?.options ?? [];
  const option = options.findIndex(({ layout, isAllowed }) => isAllowed && sameLayout(layout, hashLayout(key)));
  return option < 0 ? undefined : [table, option];
}

/** Moves that colocate several tables at once: the two ends of a join, or a star on one key. Heaviest first. */
function colocations(model: Model): Move[] {
  const { graph, facts } = model.inputs;
  const bytesOf = ({ table }: JoinEnd): number => present(facts.get(table)).bytes;
  const edges = graph.filter(({ ends }) => bytesOf(ends[0]) <= MAX_SIZE_RATIO * bytesOf(ends[1]));
  const star = (centre: JoinEnd): JoinEnd[] =>
    edgesFrom(edges, centre.table)
      .filter(({ ends: [mine] }) => sameLayout(hashLayout(mine.key), hashLayout(centre.key)))
      .flatMap(({ ends }) => ends)
      .reverse();
  const moves = edges
    .filter(({ ends }) => ends.every((end) => optionFor(model, end)))
    .flatMap(({ ends }) => [ends, ...ends.map((end) => [...star(end), end])])
    .map((ends) => new Map(ends.map((end) => optionFor(model, end)).filter((entry) => entry !== undefined)));
  return [...new Map(moves.filter(({ size }) => size > 1).map((move) => [[...move].sort().join(" "), move])).values()];
}

/** Colocates along the heaviest edges first, then replicates the smallest joined tables that the budget holds. */
function greedyStart(model: Model): Choice {
  const { problem, inputs, tables } = model;
  const taken = new Map<number, number>();
  for (const { ends } of inputs.graph) {
    const wanted = ends.map((end) => optionFor(model, end));
    const isFree = (entry: (typeof wanted)[number]): entry is [number, number] =>
      entry !== undefined && (taken.get(entry[0]) ?? entry[1]) === entry[1];
    if (wanted.every(isFree)) for (const [table, option] of wanted) taken.set(table, option);
  }
  let choice: Choice = tables.map((_, table) => taken.get(table) ?? 0);
  for (const [table, { options, table: facts }] of [...tables.entries()].reverse()) {
    const next = applyMove(choice, new Map([[table, options.findIndex(({ layout }) => layout.kind === "replicated")]]));
    if (edgesFrom(inputs.graph, facts.id).length > 0 && sizeOf(problem, next) <= problem.budget) choice = next;
  }
  return choice;
}

export async function bestChoice(model: Model): Promise<{ choice: Choice; isExact: boolean }> {
  const { problem, current, inputs } = model;
  inputs.host.report("searching layouts");
  if (isSmall(problem)) return { choice: await searchExactly(problem), isExact: true };
  const kept = current.map((option, table) => (problem.options[table]?.[option]?.isAllowed ? option : 0));
  const starts = [kept, greedyStart(model)].filter((start) => sizeOf(problem, start) <= problem.budget);
  const report = (round: number, share: number): void =>
    inputs.host.report(`searching layouts: round ${round}, ${formatPercent(Math.round(share * 100) / 100)}`);
  return { choice: await searchLocally(problem, starts, colocations(model), report), isExact: false };
}
