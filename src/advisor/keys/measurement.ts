/** Measures a key on all of a table's rows, with the hash that would place them. Nothing is written. */
import { planScan } from "../../analyzer/relations.ts";
import { planOf } from "../../analyzer/writes/rows.ts";
import { aggregateCall } from "../../plan/aggregates.ts";
import type { Column, Expression } from "../../plan/expression.ts";
import { and, bigint, call, callWith, isNull, not, or } from "../../plan/expression-builders.ts";
import { filter, materialize } from "../../plan/node-builders.ts";
import type { Aggregate, AggregateCall, Filter, PlanNode, QueryPlan } from "../../plan/nodes.ts";
import { outputsOf } from "../../plan/traversal.ts";
import { present } from "../../types/errors.ts";
import { sum } from "../figures.ts";
import type { AdvisorHost } from "../host.ts";
import type { Key } from "../layout.ts";
import type { PhysicalTable } from "../tables.ts";

export interface HeavyHitter {
  readonly value: string;
  readonly share: number;
}

export interface KeyMeasurement {
  readonly key: Key;
  readonly rows: number;
  readonly rowsPerNode: readonly number[];
  /** The share of rows that have a NULL in the key. */
  readonly nullShare: number;
  /** Within about 2%. */
  readonly distinct: number;
}

const HEAVY_HITTERS = 3;
const MAX_VALUE_CHARACTERS = 40;

export function scanOf(table: PhysicalTable, key: Key): { node: PlanNode; columns: Column[] } {
  const { node } = planScan(table, table.metadata);
  return { node, columns: key.map((name) => present(node.fields.find(({ field }) => field === name)).column) };
}

export function groupBy(input: PlanNode, keys: readonly Expression[], calls: readonly AggregateCall[]): Aggregate {
  const { node, columns } = materialize(input, keys);
  return { kind: "aggregate", input: node, keys: columns, calls };
}

export const allOf = (node: PlanNode): QueryPlan => planOf(node, outputsOf(node));

export async function countRows(host: AdvisorHost, table: PhysicalTable): Promise<number> {
  const [row] = await host.rows(allOf(groupBy(scanOf(table, []).node, [], [aggregateCall("count")])));
  return Number(row?.[0]);
}

/** How many rows pass the filter, and how many values (at least 1) the columns have in those, alone and together. */
export async function countPassing(
  host: AdvisorHost,
  { input, predicates }: Filter,
  columns: readonly Column[],
): Promise<{ rows: number; passing: number; combinations: number; distinct: number[] }> {
  const values = columns.length > 0 ? [callWith("$row", columns), ...columns] : [];
  const ofPassing = [aggregateCall("count"), ...values.map((value) => aggregateCall("approx_distinct", value))];
  const calls = [aggregateCall("count"), ...ofPassing.map((each) => ({ ...each, filter: and(predicates) }))];
  const [row = []] = await host.rows(allOf(groupBy(input, [], calls)));
  const [rows = 0, passing = 0, ...counts] = row.map(Number);
  const [combinations = 1, ...distinct] = counts.map((count) => Math.max(1, count));
  return { rows, passing, combinations, distinct };
}

/** A value is on one node only, so the nodes' distinct counts add up. */
export async function measureKey(
  host: AdvisorHost,
  table: PhysicalTable,
  key: Key,
  nodes: number,
): Promise<KeyMeasurement> {
  const { node, columns } = scanOf(table, key);
  const place = call("$partition", callWith("$slot", columns), bigint(nodes));
  const value = columns.length === 1 ? present(columns[0]) : callWith("$row", columns);
  const calls = [
    aggregateCall("count"),
    aggregateCall("count_if", or(columns.map(isNull))),
    aggregateCall("approx_distinct", value),
  ];
  const groups = await host.rows(allOf(groupBy(node, [place], calls)));
  const rowsPerNode = new Array<number>(nodes).fill(0);
  for (const [partition, count] of groups) rowsPerNode[Number(partition)] = Number(count);
  const totalOf = (index: number): number => sum(groups.map((group) => Number(group[index])));
  const rows = totalOf(1);
  const nulls = totalOf(2);
  const distinct = totalOf(3);
  return { key, rows, rowsPerNode, nullShare: nulls / Math.max(rows, 1), distinct: Math.min(distinct, rows) };
}

/** The commonest values that repeat, NULL aside. This groups by the key, and so costs more than `measureKey`. */
export async function heavyHitters(
  host: AdvisorHost,
  table: PhysicalTable,
  { key, rows }: KeyMeasurement,
): Promise<HeavyHitter[]> {
  const { node, columns } = scanOf(table, key);
  const count = aggregateCall("count");
  const known = filter(node, [not(and(columns.map(isNull)))]);
  const repeated = filter(groupBy(known, columns, [count]), [call("$greater", count.output, bigint(1))]);
  const orderBy = [{ value: count.output, descending: true, nullsFirst: false }];
  const top = await host.rows(allOf({ kind: "limit", input: repeated, orderBy, offset: 0, count: HEAVY_HITTERS }));
  return top
    .map((row) => {
      const parts = row.slice(0, -1).map((part) => [...String(part ?? "NULL")].slice(0, MAX_VALUE_CHARACTERS).join(""));
      return { value: key.length > 1 ? `(${parts.join(", ")})` : parts.join(), share: Number(row.at(-1)) / rows };
    })
    .sort((a, b) => b.share - a.share);
}

/** The fullest node's rows over the mean: how much longer a scan takes than it would if they were even. */
export const slowdownOf = ({ rowsPerNode, rows }: KeyMeasurement): number =>
  rows === 0 ? 1 : (Math.max(...rowsPerNode) * rowsPerNode.length) / rows;
