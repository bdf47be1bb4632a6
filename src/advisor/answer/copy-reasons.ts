/** Explains why a second layout is added, kept or dropped. */

import { formatBytes } from "../../config/units.ts";
import { present } from "../../types/errors.ts";
import type { DropCause } from "../design/copies.ts";
import { isReadByName, withCopyReplaced, writesToCopy } from "../design/copy-sets.ts";
import { outcomeOf, totalsOf } from "../design/design.ts";
import { storedBytesOfCopy } from "../design/storage.ts";
import { yieldToEventLoop } from "../event-loop.ts";
import { formatTimes } from "../figures.ts";
import { type Copy, shapeOf } from "../layout.ts";
import { runsOf } from "../scoring/costs.ts";
import { positionOf } from "../scoring/model.ts";
import { describeLayout, type TableChange } from "../target-engines.ts";
import type { LayoutAdvice } from "./advice.ts";
import type { Findings } from "./findings.ts";
import { countRuns } from "./in-place.ts";
import { inPlaceReasons } from "./reasons.ts";

const DROP_REASONS: Readonly<Record<DropCause, string>> = {
  unused: "No statement of the workload would read it.",
  writes: "It saves the workload's reads less than it costs its writes.",
  budget: "The budget has no room for it, and it gains the least for its size.",
};

/** A smaller change in the bytes read is within the error of the prediction. */
const NOTABLE_READING = 1.1;

function reasonsToHave(findings: Findings, table: string, copy: Copy): string[] {
  const { model, design } = findings;
  if (!findings.hasWorkload) return ["There is no workload to judge it by."];
  if (isReadByName(model, { table, copy })) return ["The workload reads it by its name."];
  const readers = model.estimators.filter((each) =>
    outcomeOf(each, design, model.inputs).copyReads.some((read) => read.copy === copy),
  );
  const having = totalsOf(model, design, readers);
  const lacking = totalsOf(model, withCopyReplaced(design, { table, copy }), readers);
  const losses = [
    ...(lacking.moved > having.moved ? [`move about ${formatBytes(lacking.moved - having.moved)} more`] : []),
    ...(lacking.read > NOTABLE_READING * having.read
      ? [`read about ${formatBytes(lacking.read - having.read)} more`]
      : []),
  ];
  const loss = losses.length > 0 ? ` Without it, the workload would ${losses.join(" and ")}.` : "";
  const writes = runsOf(writesToCopy(present(model.tables[positionOf(model, table)]), copy));
  return [
    `It is read ${formatTimes(countRuns(readers))}.${loss}`,
    ...inPlaceReasons(findings, table, copy.layout, shapeOf(copy)),
    ...(writes > 0 ? [`It is also written ${formatTimes(writes)}, which costs less than that gains.`] : []),
  ];
}

export async function adviceOnCopies(findings: Findings, { table, added }: TableChange): Promise<LayoutAdvice[]> {
  const { model, before, design, dropped } = findings;
  const old = present(before.get(table.id));
  const advised = present(design.get(table.id));
  const advice: LayoutAdvice[] = [];
  for (const copy of new Set([...old.copies, ...advised.copies])) {
    await yieldToEventLoop(model.inputs.host);
    const stays = advised.copies.includes(copy);
    const named = copy.existing
      ? { ...copy, ...copy.existing }
      : present(added.find((each) => shapeOf(each) === shapeOf(copy)));
    const cause = dropped.get(copy);
    advice.push({
      name: named.name,
      action: !stays ? "drop" : copy.existing ? "keep" : "add",
      columns: named.columns,
      distribution: describeLayout(copy.layout, model.inputs),
      sortKey: copy.sortKey,
      bytes: Math.round(storedBytesOfCopy(stays ? advised : old, copy)),
      reasons: stays
        ? reasonsToHave(findings, table.id, copy)
        : [cause ? DROP_REASONS[cause] : "It is replaced by one with more columns."],
    });
  }
  return advice;
}
