/** Explains why a table gets its layout, and why the runner-up does not. */

import { formatBytes } from "../../config/units.ts";
import { present } from "../../types/errors.ts";
import { formatTimes, formatWhole, sum } from "../figures.ts";
import { type KeyCandidate, qualifies } from "../keys/candidates.ts";
import { hashLayout, keyOf, keyText, sameLayout } from "../layout.ts";
import { bytesMoved, layoutsOf, type Model, optionAt } from "../scoring/model.ts";
import type { LayoutOption, TableLayoutOptions } from "../scoring/options.ts";
import { applyMove, type Choice, costOfMove, singleMoves, sizeOf } from "../scoring/search.ts";
import { describeSkew } from "../skew.ts";
import { describeLayout } from "../target-engines.ts";
import { edgesFrom, sameKey } from "../workload/join-graph.ts";
import type { TableAdvice } from "./advice.ts";

const MAX_LISTED = 3;

const objectionTo = ({ key, objections }: KeyCandidate): string =>
  `${keyText(key)} ${objections.map(({ text }) => text).join(", and ")}.`;

function hashReasons(model: Model, choice: Choice, { table }: TableLayoutOptions, candidate: KeyCandidate): string[] {
  const { graph, facts, nodes, dialect } = model.inputs;
  const { key, uses, measurement } = candidate;
  const layoutOf = layoutsOf(model, choice);
  const joins = edgesFrom(graph, table.id)
    .filter(({ ends: [mine, theirs] }) => sameKey(mine.key, key) && sameKey(theirs.key, keyOf(layoutOf(theirs.table))))
    .slice(0, MAX_LISTED)
    .map(({ ends: [, theirs], count }) => {
      const partner = theirs.table === table.id ? "itself" : present(facts.get(theirs.table)).name;
      return `It is joined to ${partner} on this key ${formatTimes(count)}, which puts matching rows on the same node.`;
    });
  const spread = `${formatWhole(present(measurement).distinct)} distinct values spread over ${nodes} nodes`;
  const unique = dialect.enforcesUniqueKeys ? table.uniqueKeys : [];
  return [
    ...joins,
    ...(joins.length === 0 && uses.joins > 0
      ? [`It is joined on this key ${formatTimes(uses.joins)}, and need not move for that.`]
      : []),
    ...(uses.groupings > 0
      ? [`It is grouped by this key ${formatTimes(uses.groupings)}, which can be done in place.`]
      : []),
    ...(uses.lookups > 0
      ? [`It is looked up by this key ${formatTimes(uses.lookups)}, and each value is on one node.`]
      : []),
    qualifies(candidate)
      ? `Its ${spread} (${describeSkew(present(measurement).rowsPerNode)}).`
      : `No better key is open to it, although ${objectionTo(candidate)}`,
    ...unique
      .slice(0, MAX_LISTED)
      .map((columns) => `The key is part of the unique key ${keyText(columns)}, as it must be.`),
  ];
}

function replicationReasons({ inputs }: Model, { table, options, writtenBytes }: TableLayoutOptions): string[] {
  const joining = inputs.queries.filter(({ scans }) =>
    scans.some((use) => use.table === table.id && use.joined.size > 0),
  );
  const joins = sum(joining.map(({ weight }) => weight));
  const size = `${formatWhole(table.statistics.rows)} rows, ${formatBytes(table.bytes)}`;
  return [
    ...(options.filter(({ isAllowed }) => isAllowed).length === 1
      ? [`${inputs.dialect.engine} allows it no other layout.`]
      : []),
    joins > 0
      ? `It is joined ${formatTimes(joins)}, and a copy on every node (${size}) spares those joins an exchange.`
      : `With a copy on every node (${size}), no join has to move it.`,
    ...(writtenBytes > 0 ? [`Each copy must take the workload's writes, about ${formatBytes(writtenBytes)}.`] : []),
  ];
}

export function reasonsFor(model: Model, choice: Choice, position: number): string[] {
  const options = present(model.tables[position]);
  const { layout, candidate } = optionAt(model, choice, position);
  const stored = options.canKeep ? optionAt(model, model.current, position).candidate : undefined;
  const isWanted = ({ uses }: KeyCandidate): boolean => uses.joins + uses.lookups > 0;
  const refused = options.candidates.filter(
    (each) => !qualifies(each) && each !== candidate && each !== stored && isWanted(each),
  );
  const keyless =
    layout.kind === "replicated"
      ? replicationReasons(model, options)
      : ["No key would serve it better than dealing its rows out evenly."];
  return [
    ...(stored && stored !== candidate && !qualifies(stored) ? [`Its present key ${objectionTo(stored)}`] : []),
    ...(candidate ? hashReasons(model, choice, options, candidate) : keyless),
    ...(layout.kind === "replicated" ? [] : refused.slice(0, MAX_LISTED).map((each) => `The key ${objectionTo(each)}`)),
  ];
}

function explainLoss(model: Model, choice: Choice, position: number, other: Choice, added: number): string {
  const winner = optionAt(model, choice, position);
  const loser = optionAt(model, other, position);
  const { table } = present(model.tables[position]);
  const readers = model.estimators.filter(({ tables }) => tables.includes(table.id));
  const extra = bytesMoved(model, other, readers) - bytesMoved(model, choice, readers);
  const reading = loser.costs.reading - winner.costs.reading;
  const copies = loser.costs.copies - winner.costs.copies;
  const change = loser.costs.change - winner.costs.change;
  const exchanges = added - extra - reading - copies - change;
  const isReplicated = loser.layout.kind === "replicated";
  const saving = extra < 0 ? `It would move ${formatBytes(-extra)} less` : "It would move no less";
  if (change > 0 && added <= change)
    return `${saving}, and the gain is too small to be worth rewriting ${formatBytes(table.bytes)}.`;
  const largest = Math.max(extra, reading, copies, exchanges);
  if (largest <= 0) return "It would do as well, and no better.";
  if (largest === extra || (largest === exchanges && extra > 0))
    return `The workload would move ${formatBytes(extra)} more.`;
  if (largest === exchanges) return `${saving}, and it would need more exchanges.`;
  if (isReplicated) return `${saving}, and every node would store, write and read all its ${formatBytes(table.bytes)}.`;
  if (winner.layout.kind === "replicated") return "A join would have to move it.";
  const lookups = (option: LayoutOption): number => option.candidate?.uses.lookups ?? 0;
  if (lookups(winner) > lookups(loser)) return "Lookups would have to ask every node.";
  const measurement = loser.candidate?.measurement;
  return `${saving}, and its rows would be less even${measurement ? ` (${describeSkew(measurement.rowsPerNode)})` : ""}.`;
}

/** The best other layout for this table, with all the others as advised; else the best that is ruled out. */
export async function runnerUpFor(model: Model, choice: Choice, position: number): Promise<TableAdvice["runnerUp"]> {
  const { problem } = model;
  const { table, candidates } = present(model.tables[position]);
  let best: { other: Choice; added: number } | undefined;
  let overBudget: Choice | undefined;
  for (const move of singleMoves(problem, position)) {
    const other = applyMove(choice, move);
    if (other[position] === choice[position]) continue;
    if (sizeOf(problem, other) > problem.budget) {
      overBudget = other;
      continue;
    }
    const added = await costOfMove(problem, choice, move, best?.added);
    if (added < (best?.added ?? Infinity)) best = { other, added };
  }
  const clause = (other: Choice): string => describeLayout(optionAt(model, other, position).layout, model.inputs);
  if (best)
    return { distribution: clause(best.other), reason: explainLoss(model, choice, position, best.other, best.added) };
  const { layout } = optionAt(model, choice, position);
  const refused = candidates.find((each) => !qualifies(each) && !sameLayout(hashLayout(each.key), layout));
  if (refused)
    return {
      distribution: describeLayout(hashLayout(refused.key), model.inputs),
      reason: `The key ${objectionTo(refused)}`,
    };
  const reason = `Its ${formatBytes(table.bytes)} do not fit the replication budget of ${formatBytes(problem.budget)}.`;
  return overBudget ? { distribution: clause(overBudget), reason } : null;
}
