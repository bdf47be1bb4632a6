/** One plan's access to the observed sizes. It knows the versions of the plan's tables, and what the plan was told. */

import type { Column } from "../../plan/expression.ts";
import type { ColumnOutcome } from "../../plan/fragment.ts";
import type { PlanNode, QueryPlan, Scan } from "../../plan/nodes.ts";
import { nodesOf, outputsOf, treesOf } from "../../plan/traversal.ts";
import type { Planning } from "../planning.ts";
import type { Estimate } from "../stats/estimate.ts";
import type { EstimateSources } from "../stats/estimator.ts";
import { correctEstimate } from "../stats/measured.ts";
import { type Hash, hashText } from "./hashes.ts";
import type { ObservedSizes, Size } from "./observed-sizes.ts";
import { dependsOnTasks, type Subplan, signatureOf, type TableState } from "./subplan.ts";

/** A cached plan is made anew once a size that it assumed is off by this factor, and by this many rows. */
const MIN_FACTOR = 1.5;
const MIN_ROWS = 1000;

/** The rows of other operators follow from their inputs'. */
export const isEstimated = (node: PlanNode): boolean =>
  node.kind === "filter" || node.kind === "join" || node.kind === "aggregate" || node.kind === "unnest";

const hasChoices = (node: PlanNode): boolean =>
  node.kind === "join" ||
  node.kind === "window" ||
  (node.kind === "aggregate" && (node.keys.length > 0 || node.calls.some(({ distinct }) => distinct)));

/** A plain scan or lookup runs the same way at any size, and so pays nothing for learning. */
function dependsOnSizes(plan: QueryPlan): boolean {
  const nodes = treesOf(plan).flatMap(nodesOf);
  const movesResult =
    plan.target !== undefined || (plan.orderBy.length > 0 && !nodes.some(({ kind }) => kind === "limit"));
  return nodes.some(({ kind }) => kind === "scan") && (movesResult || nodes.some(hasChoices));
}

/** By name, as a scan of a second layout has the same rows under another handle. */
const nameOf = ({ table }: Scan): string => `${table.catalog}\0${table.schema}\0${table.name}`;

function tableStates(plan: QueryPlan, statistics: EstimateSources["table"]): Map<string, TableState | undefined> {
  const states = new Map<string, TableState | undefined>();
  for (const scan of treesOf(plan).flatMap(nodesOf)) {
    if (scan.kind !== "scan") continue;
    const name = nameOf(scan);
    // Rows that a write has singled out come with their guarantees, and are no table that will be read again.
    const { version, rows = 0 } = (scan.guarantees === undefined && statistics(scan)) || {};
    const state = version && { id: hashText(`${name} ${version.id}`), rows, removedRows: version.removedRows ?? 0 };
    const other = states.has(name) ? states.get(name) : state;
    // A statement may read two versions of one table.
    const isSame = other?.id === state?.id && other?.rows === state?.rows && other?.removedRows === state?.removedRows;
    states.set(name, isSame ? state : undefined);
  }
  return states;
}

/** Undefined for a column that has not been observed. */
export function widthOf({ widths }: Size, subplan: Subplan, { id }: Column): number | undefined {
  const term = widths && subplan.column(id);
  return term && widths?.[term.hash];
}

export class Recall {
  readonly sizes: ObservedSizes;
  private readonly states: ReadonlyMap<string, TableState | undefined>;
  private readonly assumed = new Map<Hash, { readonly tables: Subplan["tables"]; readonly rows: number }>();
  private generation: number;
  private isPlanned = false;

  constructor(sizes: ObservedSizes, states: ReadonlyMap<string, TableState | undefined>) {
    this.sizes = sizes;
    this.states = states;
    this.generation = sizes.generation;
  }

  /** Undefined if the plan neither uses nor gives observed sizes. */
  static of(
    plan: QueryPlan,
    statistics: EstimateSources["table"],
    { observedSizes, settings }: Pick<Planning, "observedSizes" | "settings">,
  ): Recall | undefined {
    if (!observedSizes || !settings.learning || !dependsOnSizes(plan)) return undefined;
    const states = tableStates(plan, statistics);
    return [...states.values()].some((state) => state) ? new Recall(observedSizes, states) : undefined;
  }

  stateOf(scan: Scan): TableState | undefined {
    return this.states.get(nameOf(scan));
  }

  find(subplan: Subplan): Size | undefined {
    return dependsOnTasks(subplan) ? undefined : this.sizes.find(signatureOf(subplan), subplan.tables);
  }

  /** The node's estimate with its observed size, if it has one. As in an estimate, a partial group counts once. */
  correct(node: PlanNode, described: Subplan, expected: Estimate): Estimate | undefined {
    const subplan = described.merged ?? described;
    if (dependsOnTasks(subplan)) return undefined;
    const { tables } = subplan;
    const signature = signatureOf(subplan);
    const size = this.sizes.find(signature, tables);
    if (!this.isPlanned) this.assumed.set(signature, { tables, rows: (size ?? expected).rows });
    if (!size) return undefined;
    const { rows } = size;
    const columns = outputsOf(node).flatMap((column): [Column["id"], ColumnOutcome][] => {
      const width = widthOf(size, described, column);
      return width === undefined ? [] : [[column.id, { bytes: width * rows }]];
    });
    return correctEstimate(expected, outputsOf(node), { rows, columns: new Map(columns) });
  }

  /** What is asked from now on decides only where stages run, which each run decides anew. */
  endPlanning(): void {
    this.isPlanned = true;
  }

  /** Whether a size has been learned since that might change the plan. */
  isOutdated(): boolean {
    if (this.generation === this.sizes.generation) return false;
    for (const [signature, { tables, rows }] of this.assumed) {
      const observed = this.sizes.find(signature, tables)?.rows ?? rows;
      const least = Math.min(rows, observed);
      if (Math.max(rows, observed) > Math.max(least * MIN_FACTOR, least + MIN_ROWS)) return true;
    }
    this.generation = this.sizes.generation;
    return false;
  }
}
