import { spend } from "../../config/planning-budget.ts";
import { rowBounds } from "../../plan/cardinality.ts";
import { listLengthOf } from "../../plan/constant-lists.ts";
import { underlyingColumn } from "../../plan/constraint.ts";
import type { Column, ColumnId } from "../../plan/expression.ts";
import { isNullExtended, keepsUnmatched, splitConditions } from "../../plan/joins.ts";
import type { Join, PlanNode, Reference, Scan, Union, Values, Window } from "../../plan/nodes.ts";
import { constantSeries, lengthOfSeries } from "../../plan/series.ts";
import { outputsOf } from "../../plan/traversal.ts";
import type { TableStatistics } from "../../spi/connector.ts";
import { present } from "../../types/errors.ts";
import { BIGINT } from "../../types/sql-type.ts";
import { magnitudeOf } from "../../types/values.ts";
import { Describer } from "../learning/describer.ts";
import { isEstimated, type Recall } from "../learning/recall.ts";
import type { Subplan } from "../learning/subplan.ts";
import { aggregateEstimate } from "./aggregates.ts";
import {
  bytesPerRow,
  type ColumnEstimate,
  type Estimate,
  estimateOf,
  guess,
  typicalSize,
  type Volume,
  withRows,
} from "./estimate.ts";
import { groupsOf } from "./groups.ts";
import { joinRows, type KeyPair, matchedKey } from "./join-size.ts";
import { filterEstimate, selectivity } from "./selectivity.ts";

/** Where an estimate starts: at tables, and at what other parts of the plan give. */
export interface EstimateSources {
  table(scan: Scan): TableStatistics | undefined;
  readonly shared: ReadonlyMap<number, PlanNode>;
  /** What each stage that has started gives, or is expected to. */
  readonly stages?: ReadonlyMap<number, Estimate | undefined>;
  /** Sizes that earlier runs have shown, and the subplan of each stage that has started. */
  readonly recall?: Recall;
  readonly stageSubplans?: ReadonlyMap<number, Subplan | undefined>;
  /** Scales each estimate; tests use it to reach plans that true statistics would not choose. */
  readonly distortion?: () => number;
}

const ELEMENTS_PER_ARRAY = 5;
/** Counts of distinct values are too rough to go by, unless less than this share of a side can match. */
const MAX_MATCHED_SHARE = 0.5;
const TYPICAL_RANGES = 8;

/** Nothing tells how far a recursion goes. */
const ROUNDS = 10;
const ROWS_PER_ROUND = 100;

/** Estimates the rows and values of any node; `undefined` where a table has no statistics. */
export class Estimator {
  readonly sources: EstimateSources;
  readonly describer: Describer | undefined;
  private readonly known = new WeakMap<PlanNode, Estimate | undefined>();
  private readonly observed = new WeakSet<PlanNode>();

  constructor(sources: EstimateSources) {
    const { recall, shared, stageSubplans: stages } = sources;
    this.sources = sources;
    this.describer = recall && new Describer({ table: (scan) => recall.stateOf(scan), shared, stages });
  }

  of(node: PlanNode): Estimate | undefined {
    if (!this.known.has(node)) {
      const estimate = this.withObservedSize(node, this.compute(node)) ?? estimateFromBounds(node);
      spend(20 + 4 * (estimate?.columns.size ?? 0));
      const { distortion } = this.sources;
      this.known.set(node, estimate && distortion ? withRows(estimate, estimate.rows * distortion()) : estimate);
    }
    return this.known.get(node);
  }

  /** Whether the node's rows were counted in an earlier run. They are an estimate all the same. */
  isObserved(node: PlanNode): boolean {
    if (!this.known.has(node)) this.of(node);
    const keepsRows = node.kind === "project" || node.kind === "exchange";
    return keepsRows ? this.isObserved(node.input) : this.observed.has(node);
  }

  volumeOf(node: PlanNode): Volume | undefined {
    const estimate = this.of(node);
    return estimate && { rows: estimate.rows, width: bytesPerRow(estimate, outputsOf(node)) };
  }

  /** Uncompressed bytes. */
  sizeOf(node: PlanNode): number | undefined {
    const volume = this.volumeOf(node);
    return volume && volume.rows * volume.width;
  }

  private withObservedSize(node: PlanNode, expected: Estimate | undefined): Estimate | undefined {
    const subplan = expected && isEstimated(node) && this.describer?.of(node);
    const corrected = subplan && this.sources.recall?.correct(node, subplan, expected);
    if (corrected) this.observed.add(node);
    return corrected || expected;
  }

  private compute(node: PlanNode): Estimate | undefined {
    switch (node.kind) {
      case "scan":
        return scanEstimate(node, this.sources.table(node));
      case "values":
        return valuesEstimate(node);
      case "reference":
        return renameEstimate(node.fields, this.of(present(this.sources.shared.get(node.shared))));
      case "remote":
        return renameEstimate(node.fields, this.sources.stages?.get(node.stage));
      case "join": {
        const left = this.of(node.left);
        const right = this.of(node.right);
        return left && right && joinEstimate(node, left, right);
      }
      case "workingTable":
        return guessedRows(node.columns, ROWS_PER_ROUND);
      case "recursion": {
        const [base, step] = node.branches.map(({ input }) => this.of(input));
        return base && step && guessedRows(node.columns, (base.rows + step.rows) * ROUNDS);
      }
      case "union": {
        const inputs = node.branches.map(({ input }) => this.of(input));
        return inputs.every((input) => input !== undefined) ? unionEstimate(node, inputs) : undefined;
      }
      default: {
        const input = this.of(node.input);
        return input && unaryEstimate(node, input);
      }
    }
  }
}

function estimateFromBounds(node: PlanNode): Estimate | undefined {
  const { max } = rowBounds(node);
  return Number.isFinite(max) ? { rows: max, columns: new Map() } : undefined;
}

function unaryEstimate(node: Extract<PlanNode, { input: PlanNode }>, input: Estimate): Estimate {
  switch (node.kind) {
    case "filter":
      return filterEstimate(input, node.predicates);
    case "project":
      return {
        rows: input.rows,
        columns: new Map(node.assignments.map(({ column, value }) => [column.id, estimateOf(value, input)])),
      };
    case "aggregate":
      return aggregateEstimate(node, input);
    case "limit":
      return withRows(input, Math.min(Math.max(input.rows - node.offset, 1), node.count ?? Infinity));
    case "unnest": {
      const series = constantSeries(node);
      return withRows(input, series ? lengthOfSeries(series) : (listLengthOf(node) ?? input.rows * ELEMENTS_PER_ARRAY));
    }
    case "window":
      return node.partial ? rankingEstimate(node, input) : input;
    case "ranges":
      return withColumns(input, [node.column], { ...guess(node.column.type, TYPICAL_RANGES), isGuess: false });
    case "exchange":
      return input;
  }
}

const withColumns = (input: Estimate, columns: readonly Column[], each: ColumnEstimate): Estimate => ({
  rows: input.rows,
  columns: new Map([...input.columns, ...columns.map(({ id }) => [id, each] as const)]),
});

/** Ranks run from 1 to the size of a partition. */
function rankingEstimate({ partitionBy, calls }: Window, input: Estimate): Estimate {
  const keys = partitionBy.map((key) => estimateOf(key, input));
  const high = Math.max(1, input.rows / groupsOf(keys, input).rows);
  const ranks = calls.map(({ output }) => output);
  return withColumns(input, ranks, { ...guess(BIGINT, high), low: 0, high, isGuess: false });
}

function scanEstimate({ fields }: Scan, statistics: TableStatistics | undefined): Estimate | undefined {
  if (!statistics) return undefined;
  const source = { rows: statistics.rows };
  const keys = statistics.uniqueKeys?.map((names) => ({ names, size: names.length })) ?? [];
  const columns = fields.map(({ column: { id, type }, field }): [ColumnId, ColumnEstimate] => {
    const { nullFraction = 0, min, max, averageSize, mostCommon, ...given } = statistics.columns.get(field) ?? {};
    const uniqueKeys = keys.filter(({ names }) => names.includes(field));
    const isUnique = uniqueKeys.some(({ size }) => size === 1);
    const distinctValues = isUnique ? source.rows * (1 - nullFraction) : given.distinctValues;
    const distinct = Math.max(1, distinctValues ?? guess(type, source.rows).distinct);
    const low = min === undefined ? undefined : magnitudeOf(min, type);
    const high = max === undefined ? undefined : magnitudeOf(max, type);
    const size = averageSize ?? typicalSize(type);
    return [
      id,
      {
        distinct,
        domain: distinct,
        nullFraction,
        low,
        high,
        size,
        mostCommon,
        source,
        uniqueKeys,
        isGuess: distinctValues === undefined,
      },
    ];
  });
  return { rows: source.rows, columns: new Map(columns) };
}

const guessedRows = (columns: readonly Column[], rows: number): Estimate => ({
  rows,
  columns: new Map(columns.map(({ id, type }) => [id, guess(type, rows)])),
});

function valuesEstimate({ columns, rows }: Values): Estimate {
  const estimates = columns.map(({ id, type }): [ColumnId, ColumnEstimate] => [
    id,
    { ...guess(type, rows.length), isGuess: false },
  ]);
  return { rows: rows.length, columns: new Map(estimates) };
}

/** Each reader is a source of its own, so that a self join's keys are told apart. */
function renameEstimate(fields: Reference["fields"], input: Estimate | undefined): Estimate | undefined {
  if (!input) return undefined;
  const sources = new Map<ColumnEstimate["source"], ColumnEstimate["source"]>();
  const columns = fields.map(({ column, source }): [ColumnId, ColumnEstimate] => {
    const estimate = estimateOf(source, input);
    if (!sources.has(estimate.source)) sources.set(estimate.source, estimate.source && { ...estimate.source });
    return [column.id, { ...estimate, source: sources.get(estimate.source) }];
  });
  return { rows: input.rows, columns: new Map(columns) };
}

function joinEstimate(join: Join, left: Estimate, right: Estimate): Estimate {
  const { keys, residual } = splitConditions(join);
  const pairs = keys.map(({ left: a, right: b, nullSafe }): KeyPair => {
    const sides = [estimateOf(a, left), estimateOf(b, right)] as const;
    return nullSafe
      ? [
          { ...sides[0], nullFraction: 0 },
          { ...sides[1], nullFraction: 0 },
        ]
      : sides;
  });
  const both = { rows: left.rows * right.rows, columns: new Map([...left.columns, ...right.columns]) };
  const rows = joinRows(join.type, left.rows, right.rows, pairs, selectivity(residual, both));
  // Of a calendar, only the days that have sales come out, however many rows those make.
  const survivors = (input: Estimate, side: 0 | 1): Estimate => {
    if (keepsUnmatched(join.type, side === 0 ? "left" : "right")) return withRows(input, rows);
    const share = Math.min(1, ...pairs.map((pair) => matchedKey(pair).distinct / pair[side].distinct));
    return withRows(input, Math.min(rows, share < MAX_MATCHED_SHARE ? input.rows * share : rows));
  };
  const columns = new Map([...survivors(left, 0).columns, ...survivors(right, 1).columns]);
  for (const side of ["left", "right"] as const) {
    if (keepsUnmatched(join.type, side) || isNullExtended(join.type, side)) continue;
    for (const [index, key] of keys.entries()) {
      const column = underlyingColumn(key[side]);
      const own = column && columns.get(column.id);
      const { distinct, domain: whole } = matchedKey(present(pairs[index]));
      // A semi join often filters early by the keys of a later join, which then drops no more rows.
      const domain = join.type.endsWith("semi") ? distinct : whole;
      if (column && own)
        columns.set(column.id, { ...own, distinct: Math.min(own.distinct, distinct), domain, nullFraction: 0 });
    }
  }
  return { rows, columns };
}

/** Branches are taken to hold the same values, as the sales of several channels hold the same customers. */
function unionEstimate({ columns, branches }: Union, inputs: readonly Estimate[]): Estimate {
  const rows = inputs.reduce((sum, input) => sum + input.rows, 0);
  const mergeColumn = ({ id }: Column, position: number): [ColumnId, ColumnEstimate] => {
    const parts = inputs.map((input, index) => estimateOf(present(branches[index]?.columns[position]), input));
    const widest = parts.reduce((best, part) => (part.distinct > best.distinct ? part : best));
    const distinct = Math.max(widest.distinct, Math.min(parts.length, rows));
    const isRanged = parts.every(({ low, high }) => low === widest.low && high === widest.high);
    const nullFraction =
      parts.reduce((sum, part, index) => sum + part.nullFraction * present(inputs[index]).rows, 0) / Math.max(rows, 1);
    const range = isRanged ? {} : { low: undefined, high: undefined };
    return [
      id,
      {
        ...widest,
        ...range,
        uniqueKeys: undefined,
        distinct,
        domain: Math.max(widest.domain, distinct),
        nullFraction,
        mostCommon: undefined,
      },
    ];
  };
  return { rows, columns: new Map(columns.map(mergeColumn)) };
}
