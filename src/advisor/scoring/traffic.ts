/**
 * Predicts `exchanged_bytes`. The plan is cut into stages as it would be while it ran, so what is decided at run time
 * counts too. In the place of a stage's result stands what it gave in an earlier run, or else an estimate.
 */

import { partialGroups } from "../../optimizer/exchanges/partial-groups.ts";
import { widthOf } from "../../optimizer/learning/recall.ts";
import type { OptimizedPlan } from "../../optimizer/optimizer.ts";
import { dictionarySize } from "../../optimizer/stages/dictionaries.ts";
import type { PlannedStage } from "../../optimizer/stages/stage-planner.ts";
import { StagePlanner } from "../../optimizer/stages/stage-planner.ts";
import { type Estimate, estimateOf } from "../../optimizer/stats/estimate.ts";
import type { Estimator } from "../../optimizer/stats/estimator.ts";
import type { Column } from "../../plan/expression.ts";
import type { StageOutcome } from "../../plan/fragment.ts";
import { countPieces, type Fragment, operatorsOf } from "../../plan/fragment.ts";
import type { PlanNode } from "../../plan/nodes.ts";
import { SMALL_WRITE_ROWS } from "../../spi/writes.ts";
import { present } from "../../types/errors.ts";
import { isJson, isText } from "../../types/sql-type.ts";
import { sum } from "../figures.ts";
import { keyOf, type Layout } from "../layout.ts";
import type { TableFacts } from "../tables.ts";
import { CorrectedEstimator, type Corrections } from "./corrections.ts";

export interface Traffic {
  readonly bytes: number;
  /** How many repartitions and broadcasts move them. */
  readonly exchanges: number;
  /** What the last stage gives. */
  readonly result?: Pick<StageOutcome, "rows" | "bytes">;
}

/** A piece is a Parquet file, with a footer. */
const PIECE_BYTES = 130;
const PIECE_BYTES_PER_COLUMN = 100;
const LENGTH_BYTES = 4;

/** In Parquet's plain encoding, where a NULL takes no room. */
function encodedSize(column: Column, estimate: Estimate): number {
  const { type } = column;
  const { size, nullFraction } = estimateOf(column, estimate);
  const filled = 1 - nullFraction;
  if (isText(type) || type.kind === "varbinary" || isJson(type)) return (size + LENGTH_BYTES) * filled;
  if (type.kind === "boolean") return 1 / 8;
  return (type.kind === "decimal" && type.precision <= 9 ? 4 : Math.max(size, 4)) * filled;
}

/** With its share of the dictionary, if it gets one. */
function sizeInDictionary(column: Column, estimate: Estimate, pieceRows: number, plain: number): number {
  const values = dictionarySize(column, estimate, pieceRows);
  if (values === undefined || column.type.kind === "boolean") return plain;
  return (plain * values) / pieceRows + Math.ceil(Math.log2(1 + values)) / 8;
}

/** The estimator counts a group once, but a partial aggregate gives it once for each task that has a row of it. */
function rowsFrom(node: PlanNode, estimator: Estimator, tasks: number): number {
  const rows = estimator.of(node)?.rows ?? 0;
  if (node.kind === "project") return rowsFrom(node.input, estimator, tasks);
  if (node.kind !== "aggregate" || !node.partial) return rows;
  const input = estimator.of(node.input);
  // Most groups of grouping sets are those of the finest set, and have few rows each.
  if (!input || node.keys.some((key) => estimateOf(key, input).sets)) return rows;
  return partialGroups(node, estimator, tasks) ?? rows;
}

/** `rows` counts a partial group once, which is what the stage that merges them will give. */
function predictOutcome({ fragment, description }: PlannedStage, estimator: Estimator, nodes: number): StageOutcome {
  const { root, columns, hasDictionaries } = fragment;
  const tasks = fragment.tasks === "partitioned" ? nodes : 1;
  const estimate = estimator.of(root) ?? { rows: 0, columns: new Map() };
  const observed = description && estimator.sources.recall?.find(description.subplan);
  const rows = observed?.rows ?? rowsFrom(root, estimator, tasks);
  const widths = columns.map((column) => observed && widthOf(observed, description.subplan, column));
  // Rows fall on the pieces at random, and a piece without any is not written.
  const places = countPieces(fragment, nodes);
  const pieces = places * (1 - (1 - 1 / places) ** rows);
  const sizes = columns.map((column, index) => {
    const plain = widths[index] ?? encodedSize(column, estimate);
    return hasDictionaries && rows > 0 ? sizeInDictionary(column, estimate, rows / pieces, plain) : plain;
  });
  return {
    rows: observed?.rows ?? estimate.rows,
    bytes: pieces * (PIECE_BYTES + PIECE_BYTES_PER_COLUMN * columns.length) + rows * sum(sizes),
    columns: new Map(columns.map(({ id }, index) => [id, { bytes: widths[index] && widths[index] * rows }])),
  };
}

interface Written {
  readonly bytes: number;
  readonly isRepartition: boolean;
}

/** The bytes of each exchange that the fragment reads. */
function exchangedInputs(fragment: Fragment, written: ReadonlyMap<number, Written>, nodes: number): number[] {
  const remotes = operatorsOf(fragment).filter((node) => node.kind === "remote");
  const inputs = new Map(remotes.map((remote) => [`${remote.stage} ${remote.delivery}`, remote]));
  return [...inputs.values()].flatMap(({ stage, delivery }) => {
    const { bytes, isRepartition } = present(written.get(stage));
    if (delivery === "gather" || (delivery === "own" && !isRepartition)) return [];
    return bytes * (delivery === "broadcast" && fragment.tasks === "partitioned" ? nodes : 1);
  });
}

export function trafficOf(optimized: OptimizedPlan, corrections: Corrections): Traffic {
  const { workers } = optimized.planning;
  const { recall } = optimized.planning.estimator.sources;
  const isCorrected = corrections.factors.size + corrections.columns.size > 0;
  const planner = new StagePlanner(optimized);
  const written = new Map<number, Written>();
  let bytes = 0;
  let exchanges = 0;
  for (;;) {
    for (const stage of planner.next()) {
      const { fragment, description } = stage;
      const { kind } = fragment.output;
      const earlier = description && recall?.sizes.find(description.form, description.subplan.tables);
      const inputs = exchangedInputs(fragment, written, workers);
      bytes += earlier?.received ?? sum(inputs);
      exchanges += inputs.length;
      const estimator = isCorrected ? new CorrectedEstimator(stage.estimator.sources, corrections) : stage.estimator;
      const predicted = predictOutcome(stage, estimator, workers);
      if (kind === "client" || kind === "write") return { bytes, exchanges, result: predicted };
      const outcome = { ...predicted, rows: earlier?.rows ?? predicted.rows, bytes: earlier?.bytes ?? predicted.bytes };
      written.set(fragment.id, { bytes: outcome.bytes, isRepartition: kind === "repartition" });
      planner.recordOutcome(fragment.id, outcome);
    }
  }
}

/** An update lists its changes, which is the plan of `traffic`. Then it joins them to the old rows, and writes those. */
export function updateBytes(
  { result }: Traffic,
  table: TableFacts,
  layout: Layout,
  updatedColumns: readonly string[],
  nodes: number,
): number {
  if (!result || updatedColumns.length === 0) return 0;
  if (layout.kind === "random") return Math.min(result.bytes * nodes, result.bytes + table.bytes);
  const movesRows = result.rows >= SMALL_WRITE_ROWS && keyOf(layout).some((name) => updatedColumns.includes(name));
  return movesRows ? (table.bytes * result.rows) / table.statistics.rows : 0;
}
