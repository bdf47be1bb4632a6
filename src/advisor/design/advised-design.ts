/** Designs the tables in three steps, each of which takes the ones before it as given. */
import { bestChoice } from "../scoring/best-choice.ts";
import type { Model } from "../scoring/model.ts";
import { type Choice, sizeOf } from "../scoring/search.ts";
import { measureClusterings } from "./clustering.ts";
import { type ChosenCopies, chooseCopies } from "./copies.ts";
import { type Design, designOf } from "./design.ts";
import { chooseOrders } from "./orders.ts";

export interface AdvisedDesign extends ChosenCopies {
  readonly model: Model;
  /** The distributions, as the search for keys has them. */
  readonly choice: Choice;
  /** That search tried them all. */
  readonly isExact: boolean;
  readonly before: Design;
}

/** Without a workload, nothing says which columns a second layout would need, or that one is unused. */
export async function adviseDesign(model: Model, storageBudget: number, hasWorkload: boolean): Promise<AdvisedDesign> {
  const { choice, isExact } = await bestChoice(model);
  const clusterings = await measureClusterings(model);
  const before = designOf(model, model.current, clusterings);
  const ordered = chooseOrders(model, designOf(model, choice, clusterings));
  const found = { model, choice, isExact, before };
  if (!hasWorkload) return { ...found, design: ordered, dropped: new Map(), isOutOfRoom: false };
  const budgets = { stored: storageBudget, replicated: model.problem.budget - sizeOf(model.problem, choice) };
  const { design, dropped, isOutOfRoom } = await chooseCopies(model, ordered, budgets);
  return { ...found, design, dropped, isOutOfRoom };
}
