/** Explains why a table gets its distribution. */

import { formatBytes } from "../../config/units.ts";
import { present } from "../../types/errors.ts";
import { formatEstimate, formatList, formatTimes, formatWhole } from "../figures.ts";
import { type KeyCandidate, qualifies } from "../keys/candidates.ts";
import type { Layout } from "../layout.ts";
import { hashLayout, keyOf, keyText, REPLICATED } from "../layout.ts";
import { optionAt } from "../scoring/model.ts";
import type { TableLayoutOptions } from "../scoring/options.ts";
import { describeSkew, MAX_SKEW, skewOf } from "../skew.ts";
import { edgesFrom, sameKey } from "../workload/join-graph.ts";
import type { Findings } from "./findings.ts";
import type { InPlaceUse } from "./in-place.ts";
import { countRuns } from "./in-place.ts";

const MAX_LISTED = 3;

export const objectionTo = ({ key, objections }: KeyCandidate): string =>
  `${keyText(key)} ${objections.map(({ text }) => text).join(", and ")}.`;

/** What the plans do in place with a table, or with its second layout of this shape. */
export function inPlaceReasons(
  { inPlace, model, hasWorkload }: Findings,
  table: string,
  layout: Layout,
  shape?: string,
): string[] {
  const { facts, graph } = model.inputs;
  const own = inPlace.filter((use) => use.table === table && use.shape === shape);
  const ofKind = (kind: InPlaceUse["kind"]): InPlaceUse[] => own.filter((use) => use.kind === kind);
  const isJoinedOnKey = (partner: string): boolean =>
    edgesFrom(graph, table).some(
      ({ ends: [mine, theirs] }) => theirs.table === partner && sameKey(mine.key, keyOf(layout)),
    );
  const colocated = ofKind("colocated").filter(({ partners }) => partners.some(isJoinedOnKey));
  const partners = [...new Set(colocated.flatMap((use) => use.partners))].filter(isJoinedOnKey);
  const names = formatList(partners.map((id) => (id === table ? "itself" : present(facts.get(id)).name)));
  const joined = ofKind("joined").filter(({ query }) => !colocated.some((use) => use.query === query));
  const often = (uses: readonly InPlaceUse[]): string =>
    hasWorkload ? formatTimes(countRuns(uses)) : "by a foreign key";
  const where =
    layout.kind === "replicated" ? "and every node has its rows for that" : "and only the other side's rows move";
  const reasons: [readonly InPlaceUse[], string][] = [
    [colocated, `It is joined to ${names} ${often(colocated)}, with the matching rows on the same node.`],
    [joined, `It is joined ${colocated.length > 0 ? "elsewhere " : ""}${often(joined)}, ${where}.`],
    [ofKind("grouped"), `It is grouped by this key ${often(ofKind("grouped"))}, which is done in place.`],
  ];
  return reasons.flatMap(([uses, reason]) => (uses.length > 0 ? [reason] : []));
}

function spreadReason(candidate: KeyCandidate): string {
  const { rows, distinct, rowsPerNode } = present(candidate.measurement);
  if (!qualifies(candidate)) return `It has no better choice, although ${objectionTo(candidate)}`;
  if (rows === 0) return "It has no rows yet, so nothing is known of how evenly they will spread.";
  if (skewOf(rowsPerNode) >= MAX_SKEW || rowsPerNode.includes(0))
    return `It has too few rows for their unevenness to matter (${describeSkew(rowsPerNode)}).`;
  const nodes = formatWhole(rowsPerNode.length);
  return `The key has ${formatEstimate(distinct)} distinct values, which spread evenly over ${nodes} nodes (${describeSkew(rowsPerNode)}).`;
}

function hashReasons(findings: Findings, { table }: TableLayoutOptions, candidate: KeyCandidate): string[] {
  const { key, uses } = candidate;
  const unique = findings.model.inputs.dialect.enforcesUniqueKeys ? table.uniqueKeys : [];
  return [
    ...inPlaceReasons(findings, table.id, hashLayout(key)),
    ...(uses.lookups > 0
      ? [`It is looked up by this key ${formatTimes(uses.lookups)}, and each value is on one node.`]
      : []),
    spreadReason(candidate),
    ...unique
      .filter((columns) => key.every((name) => columns.includes(name)))
      .slice(0, MAX_LISTED)
      .map((columns) => `The key is part of the unique key ${keyText(columns)}, as it must be.`),
  ];
}

function replicationReasons(findings: Findings, { table, options, writtenBytes }: TableLayoutOptions): string[] {
  const joins = inPlaceReasons(findings, table.id, REPLICATED);
  return [
    ...(options.filter(({ isAllowed }) => isAllowed).length === 1
      ? [`${findings.model.inputs.dialect.engine} allows it no other layout.`]
      : []),
    ...(joins.length > 0 ? joins : ["Every node has its rows, so no join would have to move them."]),
    ...(table.bytes > 0 ? [`Each node reads all of it, about ${formatBytes(table.bytes)} uncompressed.`] : []),
    ...(writtenBytes > 0 ? [`Each node must take the workload's writes, about ${formatBytes(writtenBytes)}.`] : []),
  ];
}

/** The keys that the workload wants and cannot have. */
export function refusedKeysOf({ model, choice }: Findings, position: number): KeyCandidate[] {
  const { candidates, canKeep } = present(model.tables[position]);
  const { layout, candidate } = optionAt(model, choice, position);
  const stored = canKeep ? optionAt(model, model.current, position).candidate : undefined;
  const isWanted = ({ uses }: KeyCandidate): boolean => uses.joins + uses.lookups > 0;
  const refused = candidates.filter(
    (each) => !qualifies(each) && each !== candidate && each !== stored && isWanted(each),
  );
  return layout.kind === "replicated" ? [] : refused.slice(0, MAX_LISTED);
}

export function reasonsFor(findings: Findings, position: number): string[] {
  const { model, choice } = findings;
  const options = present(model.tables[position]);
  const { layout, candidate } = optionAt(model, choice, position);
  const stored = options.canKeep ? optionAt(model, model.current, position).candidate : undefined;
  const keyless =
    layout.kind === "replicated"
      ? replicationReasons(findings, options)
      : [
          options.candidates.some(qualifies)
            ? "No key would gain enough over dealing its rows out evenly."
            : "No key qualifies, so its rows are dealt out evenly.",
        ];
  return [
    ...(stored && stored !== candidate && !qualifies(stored) ? [`Its present key ${objectionTo(stored)}`] : []),
    ...(candidate ? hashReasons(findings, options, candidate) : keyless),
    ...refusedKeysOf(findings, position).map((each) => `The key ${objectionTo(each)}`),
  ];
}
