/** The best other distribution for a table, and why it lost. */

import { formatBytes } from "../../config/units.ts";
import { present } from "../../types/errors.ts";
import { qualifies } from "../keys/candidates.ts";
import { hashLayout, sameLayout } from "../layout.ts";
import { bytesMoved, type Model, optionAt } from "../scoring/model.ts";
import type { LayoutOption } from "../scoring/options.ts";
import { applyMove, type Choice, costOfMove, singleMoves, sizeOf } from "../scoring/search.ts";
import type { TrafficEstimator } from "../scoring/traffic-estimator.ts";
import { describeSkew, skewOf } from "../skew.ts";
import { describeLayout } from "../target-engines.ts";
import type { TableAdvice } from "./advice.ts";
import type { Findings } from "./findings.ts";
import { objectionTo, refusedKeysOf } from "./reasons.ts";

/** A replicated table that more statements than this read is not planned again for them all. */
const MAX_REPLANNED = 8;

const NO_BETTER = "It would do as well, and no better.";

/** Keys are compared before any second layout is added. */
function caveatOn({ design }: Findings, readers: readonly TrafficEstimator[]): string {
  const getsCopy = (id: string): boolean => present(design.get(id)).copies.some(({ existing }) => !existing);
  return readers.some(({ tables }) => tables.some(getsCopy)) ? "Without new second layouts, the" : "The";
}

const readersOf = ({ estimators, tables }: Model, position: number): TrafficEstimator[] =>
  estimators.filter((each) => each.tables.includes(present(tables[position]).table.id));

/** For a replicated table that is read often: its most promising key, if the most frequent statements show it to lose. */
function quickRunnerUp(findings: Findings, position: number): TableAdvice["runnerUp"] {
  const { model, choice } = findings;
  const readers = readersOf(model, position).slice(0, MAX_REPLANNED + 1);
  if (optionAt(model, choice, position).layout.kind !== "replicated" || readers.length <= MAX_REPLANNED) return null;
  const other = applyMove(choice, present(singleMoves(model.problem, position)[0]));
  const sample = readers.slice(0, MAX_REPLANNED);
  const extra = Math.round(bytesMoved(model, other, sample) - bytesMoved(model, choice, sample));
  if (extra <= 0) return null;
  return {
    distribution: describeLayout(optionAt(model, other, position).layout, model.inputs),
    reason: `${caveatOn(findings, sample)} first ${MAX_REPLANNED} of its statements alone would move about ${formatBytes(extra)} more.`,
  };
}

function explainLoss(findings: Findings, position: number, other: Choice, added: number): string {
  const { model, choice, design } = findings;
  const winner = optionAt(model, choice, position);
  const loser = optionAt(model, other, position);
  const { table } = present(model.tables[position]);
  if (design.get(table.id)?.copies.some(({ layout }) => sameLayout(layout, loser.layout)))
    return "A second layout gives that to the statements that gain from it.";
  const readers = readersOf(model, position);
  const extra = Math.round(bytesMoved(model, other, readers) - bytesMoved(model, choice, readers));
  const reading = loser.costs.reading - winner.costs.reading;
  const copies = loser.costs.copies - winner.costs.copies;
  const change = loser.costs.change - winner.costs.change;
  const exchanges = added - extra - reading - copies - change;
  const subject = `${caveatOn(findings, readers)} workload`;
  const saving = `${subject} would move ${extra < 0 ? `about ${formatBytes(-extra)} less, but` : "no less, and"}`;
  if (change > 0 && added <= change) {
    if (table.statistics.rows === 0) return "The table is empty, so a change would gain nothing yet.";
    if (extra >= 0) return `${subject} would move no less, so the table is not worth rewriting.`;
    return `${saving} that gain is too small to be worth rewriting ${formatBytes(table.bytes)}.`;
  }
  const largest = Math.max(extra, reading, copies, exchanges);
  if (largest < 1) return NO_BETTER;
  if (largest === extra || (largest === exchanges && extra > 0))
    return `${subject} would move about ${formatBytes(extra)} more.`;
  if (largest === exchanges) return `${saving} it would need more exchanges.`;
  if (loser.layout.kind === "replicated") return `${saving} every node would write and read it all.`;
  if (winner.layout.kind === "replicated")
    return readers.length > 0 ? "Each scan would need a task on every node." : "A join would have to move it.";
  const lookups = (option: LayoutOption): number => option.candidate?.uses.lookups ?? 0;
  if (lookups(winner) > lookups(loser)) return "Lookups would have to ask every node.";
  const measurement = loser.candidate?.measurement;
  const winning = winner.candidate?.measurement;
  if (measurement && winning && skewOf(measurement.rowsPerNode) <= skewOf(winning.rowsPerNode)) return NO_BETTER;
  return `${saving} the rows would be less even${measurement ? ` (${describeSkew(measurement.rowsPerNode)})` : ""}.`;
}

/** With all the other tables as advised. Else the best that is ruled out, unless the reasons have named it. */
export async function runnerUpFor(findings: Findings, position: number): Promise<TableAdvice["runnerUp"]> {
  const { model, choice } = findings;
  const quick = quickRunnerUp(findings, position);
  if (quick) return quick;
  const { problem } = model;
  const { table, candidates, canKeep } = present(model.tables[position]);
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
    return { distribution: clause(best.other), reason: explainLoss(findings, position, best.other, best.added) };
  const named = [
    ...refusedKeysOf(findings, position),
    optionAt(model, choice, position).candidate,
    canKeep ? optionAt(model, model.current, position).candidate : undefined,
  ];
  const refused = candidates.find((each) => !qualifies(each) && !named.includes(each));
  if (refused)
    return {
      distribution: describeLayout(hashLayout(refused.key), model.inputs),
      reason: `The key ${objectionTo(refused)}`,
    };
  const room = formatBytes(Math.max(0, problem.budget - sizeOf(problem, choice)));
  const reason = `Its ${formatBytes(table.bytes)} do not fit in the ${room} that the replication budget has left.`;
  return overBudget ? { distribution: clause(overBudget), reason } : null;
}
