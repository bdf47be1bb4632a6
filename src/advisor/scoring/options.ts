/** The layouts that a table may get, with the costs that do not depend on any other table. All costs are in bytes. */

import { sum } from "../figures.ts";
import type { AdvisorInputs } from "../inputs.ts";
import { hasObjection, type KeyCandidate, qualifies } from "../keys/candidates.ts";
import { slowdownOf } from "../keys/measurement.ts";
import { hashLayout, type Layout, RANDOM, REPLICATED, sameLayout } from "../layout.ts";
import { type TableFacts, widthOf } from "../tables.ts";
import { scannedBytes } from "../workload/join-graph.ts";
import { scansOf } from "../workload/workload.ts";
import type { Write } from "./costs.ts";
import { readingCost, runsOf, STORAGE_COST, TASK_BYTES, writesTo } from "./costs.ts";
import type { TrafficEstimator } from "./traffic-estimator.ts";

/** A change must save this share of what the table's queries cost, unless it saves the table's whole size. */
const MIN_GAIN = 0.02;
/** Without a workload, a table of up to this many rows is assumed to be a dimension of any larger table. */
const SMALL_ROWS = 100_000;

export interface OwnCosts {
  /** The cost of the table's scans. The busiest node that a scan reaches sets its cost. */
  readonly reading: number;
  /** The cost of making a table's replicas, and of writing to them. */
  readonly copies: number;
  /** The least that a change of layout must save. */
  readonly change: number;
}

export interface LayoutOption {
  readonly layout: Layout;
  readonly candidate?: KeyCandidate;
  /** The present layout is always listed, for comparison, even if it may not stay. */
  readonly isAllowed: boolean;
  readonly costs: OwnCosts;
}

export interface TableLayoutOptions {
  readonly table: TableFacts;
  readonly candidates: readonly KeyCandidate[];
  readonly options: readonly LayoutOption[];
  /** Its layout is Skein's own, so keeping it is an answer. */
  readonly canKeep: boolean;
  /** In one run of the workload. */
  readonly writtenBytes: number;
  readonly writes: readonly Write[];
  /** What the statements that read it cost today. */
  readonly presentCost: number;
}

type Choice = Pick<LayoutOption, "layout" | "candidate">;

const toHashChoice = (candidate: KeyCandidate): Choice => ({ layout: hashLayout(candidate.key), candidate });

/** Keys that are within this of even count as even, so that chance does not decide between them. */
const EVEN_ENOUGH = 0.05;

const slowdown = ({ measurement }: KeyCandidate): number =>
  Math.max(1, (measurement ? slowdownOf(measurement) : 1) - EVEN_ENOUGH);

/**
 * The qualified keys; else random, which helps no join or lookup; else, where random is illegal, the least skewed key.
 */
function partitionedChoices(
  table: TableFacts,
  candidates: readonly KeyCandidate[],
  { dialect }: AdvisorInputs,
): Choice[] {
  const qualified = candidates.filter(qualifies);
  if (qualified.length > 0) return qualified.map(toHashChoice);
  if (mayBeRandom(table, dialect)) return [{ layout: RANDOM }];
  const legal = candidates.filter((candidate) => candidate.measurement && !hasObjection(candidate, "illegal"));
  return legal
    .toSorted((a, b) => slowdown(a) - slowdown(b))
    .slice(0, 1)
    .map(toHashChoice);
}

const mayBeRandom = (
  { uniqueKeys }: TableFacts,
  { hasRandom, enforcesUniqueKeys }: AdvisorInputs["dialect"],
): boolean => hasRandom && !(enforcesUniqueKeys && uniqueKeys.length > 0);

function isPresumedJoined({ statistics }: TableFacts, { facts, queries }: AdvisorInputs): boolean {
  const hasLarger = [...facts.values()].some((other) => other.statistics.rows > SMALL_ROWS);
  return queries.length === 0 && statistics.rows <= SMALL_ROWS && hasLarger;
}

/** `presentCost` is what the queries that read the table cost today. */
export function optionsOf(
  table: TableFacts,
  candidates: readonly KeyCandidate[],
  estimators: readonly TrafficEstimator[],
  { presentCost, canKeep }: { presentCost: number; canKeep: boolean },
  inputs: AdvisorInputs,
): TableLayoutOptions {
  const { nodes, queries } = inputs;
  const writes = writesTo(estimators, table.id);
  const writtenBytes = widthOf(table) * sum(writes.map(({ rows }) => rows));
  const tableScans = scansOf(queries, table.id);
  // Even for a small table, a gain must be noticeable beside the cost of starting its scans' tasks.
  const noticeable = MIN_GAIN * nodes * TASK_BYTES * sum(tableScans.map(({ query }) => query.weight));
  const hurdle = Math.max(STORAGE_COST * table.bytes, Math.min(MIN_GAIN * presentCost, table.bytes), noticeable, 1);
  const presumedJoin = !canKeep && isPresumedJoined(table, inputs) ? nodes * (table.bytes + TASK_BYTES) : 0;

  const stored = candidates.find(({ key }) => sameLayout(hashLayout(key), table.present));
  const replicas = inputs.dialect.hasReplicas ? [{ layout: REPLICATED }] : [];
  const choices = [...partitionedChoices(table, candidates, inputs), ...replicas];
  const isListed = choices.some(({ layout }) => sameLayout(layout, table.present));
  const mayStay = canKeep && !(stored && (hasObjection(stored, "skewed") || hasObjection(stored, "illegal")));
  // A key that only tends to be bad is judged by the costs, if any statement reads the table.
  const staysFree = isListed || !stored || (mayStay && tableScans.length > 0);
  const option = (choice: Choice, isAllowed: boolean): LayoutOption => {
    const isReplicated = choice.layout.kind === "replicated";
    const isKept = sameLayout(choice.layout, table.present) && staysFree;
    const unevenness = choice.candidate ? slowdown(choice.candidate) : 1;
    const scans = tableScans.map(
      ({ query, use }) =>
        query.weight * readingCost(query, use, choice.layout, unevenness * scannedBytes(use, inputs.facts), nodes),
    );
    const storing = canKeep && isKept ? 0 : STORAGE_COST * table.bytes;
    const costs = {
      reading: sum(scans) + (isReplicated ? 0 : presumedJoin),
      copies: isReplicated ? (nodes - 1) * (storing + writtenBytes + runsOf(writes) * TASK_BYTES) : 0,
      change: canKeep && !isKept ? hurdle : 0,
    };
    return { ...choice, isAllowed, costs };
  };
  const options = [
    ...choices.map((choice) => option(choice, true)),
    ...(isListed ? [] : [option({ layout: table.present, candidate: stored }, mayStay)]),
  ];
  return { table, candidates, options, canKeep, writtenBytes, writes, presentCost };
}
