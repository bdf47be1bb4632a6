/** What qualifies the answer as a whole. */

import { formatBytes } from "../../config/units.ts";
import type { AdviseDistribution } from "../../sql/syntax/advice.ts";
import { totalsOf } from "../design/design.ts";
import { formatList, formatWhole } from "../figures.ts";
import type { AdviceScope } from "../inputs.ts";
import { optionAt } from "../scoring/model.ts";
import type { LayoutOption } from "../scoring/options.ts";
import { sizeOf } from "../scoring/search.ts";
import type { TableChange } from "../target-engines.ts";
import { weightOf } from "../workload/entries.ts";
import { entriesOf } from "../workload/workload.ts";
import { changeOf, type Findings } from "./findings.ts";

/** A smaller increase is within the error of the prediction. */
const NOTABLE_INCREASE = 1.01;

/** Bytes moved are only part of the cost, so a better design can move more. */
function whyMoreMoves(findings: Findings, changes: readonly TableChange[]): string[] {
  const { model, choice, before, design, dropped } = findings;
  const [was, is] = [totalsOf(model, before), totalsOf(model, design)];
  if (is.moved <= NOTABLE_INCREASE * was.moved) return [];
  const namesOf = (test: (position: number) => boolean): string =>
    formatList(
      changes.flatMap(({ table, keepsLayout }, position) => (!keepsLayout && test(position) ? table.name : [])),
    );
  const now = (position: number): LayoutOption => optionAt(model, model.current, position);
  const lookups = ({ candidate }: LayoutOption): number => candidate?.uses.lookups ?? 0;
  const forced = namesOf((position) => !now(position).isAllowed);
  const unreplicated = namesOf((position) => now(position).layout.kind === "replicated");
  const lookedUp = namesOf((position) => lookups(optionAt(model, choice, position)) > lookups(now(position)));
  const dropCauses = [...dropped].flatMap(([{ existing }, cause]) => (existing ? cause : []));
  const isOverBudget = sizeOf(model.problem, model.current) > model.problem.budget;
  const causes = [
    forced && `the present distribution of ${forced} cannot stay`,
    unreplicated &&
      `replicating ${unreplicated} ${isOverBudget ? "does not fit the budget" : "costs more in reading and writing than it saves"}`,
    lookedUp && `lookups in ${lookedUp} then ask fewer nodes`,
    dropCauses.includes("budget") && "not all second layouts fit the budget",
    dropCauses.includes("writes") && "a second layout costs the writes more than it saves",
  ].filter(Boolean);
  const cause = causes.join(", and ") || "it then needs fewer exchanges, or reads less or more evenly";
  return [`The workload will move about ${formatBytes(is.moved - was.moved)} more than now, because ${cause}.`];
}

export function notesOn(statement: AdviseDistribution, { source, advised }: AdviceScope, findings: Findings): string[] {
  const { model, isExact, isOutOfRoom } = findings;
  const { queries, dialect, host, nodes } = model.inputs;
  const changes = model.tables.map((_, position) => changeOf(findings, position));
  const entries = entriesOf(queries);
  const runs = `${formatWhole(weightOf(entries))}, of which ${formatWhole(entries.length)} distinct`;
  const sources = {
    none: `There is no workload on these tables, so this advice is from the data ${queries.length > 0 ? "and the foreign keys, each taken as one join" : "alone"}.`,
    history: `Statements from the query history: ${runs}.`,
    script: `Statements in the workload: ${runs}.`,
  };
  const notes: [boolean, string][] = [
    [true, sources[source]],
    [
      statement.nodes === undefined && host.context.partitions === 1,
      `There is one worker, so the advice is for ${nodes} nodes.`,
    ],
    [
      !isExact && queries.length > 0,
      "There are too many combinations of keys to try them all. This is the best that a local search found.",
    ],
    [isOutOfRoom, "A larger storage or replication budget might allow more second layouts that gain."],
    [
      dialect.engine !== "Skein",
      `Skew was simulated with Skein's hash, and bytes with Skein's optimizer. ${dialect.engine} will place each value elsewhere.`,
    ],
    [
      dialect.copyCaveat !== undefined && changes.some(({ added }) => added.length > 0),
      `${dialect.engine} has no second layouts. Each is given as ${dialect.copyCaveat}.`,
    ],
    [
      dialect.partitions === "declared" && changes.some(({ partition }) => partition),
      `${dialect.engine} cannot partition a table in place. It is copied to one that ends in _partitioned, for you to give its constraints and its name.`,
    ],
    [
      advised.some(({ isManaged, present }) => !isManaged && present.kind === "random"),
      "A table outside the warehouse has no distribution or order that Skein knows, so 'before' takes it as random and unsorted.",
    ],
  ];
  return [...notes.flatMap(([applies, note]) => (applies ? [note] : [])), ...whyMoreMoves(findings, changes)];
}
