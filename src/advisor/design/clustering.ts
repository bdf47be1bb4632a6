/** Measures how a table's rows happen to lie. Rows that were loaded in order of time can be skipped without a sort key. */

import { aggregateCall } from "../../plan/aggregates.ts";
import { newColumn } from "../../plan/expression.ts";
import { bigint, call, cast } from "../../plan/expression-builders.ts";
import { project } from "../../plan/node-builders.ts";
import { FILE_COLUMN, ROW_COLUMN } from "../../spi/writes.ts";
import { present } from "../../types/errors.ts";
import { BIGINT, VARCHAR } from "../../types/sql-type.ts";
import { magnitudeOf } from "../../types/values.ts";
import { yieldToEventLoop } from "../event-loop.ts";
import { sum } from "../figures.ts";
import type { AdvisorHost } from "../host.ts";
import { allOf, groupBy, scanOf } from "../keys/measurement.ts";
import type { Model } from "../scoring/model.ts";
import type { TableFacts } from "../tables.ts";
import { scansOf } from "../workload/workload.ts";
import { boundsOf, ROW_GROUP_ROWS } from "./skipping.ts";

/** By column: the share of its range that a row group spans, on average. All of it, for a column that is absent. */
export type Clustering = ReadonlyMap<string, number>;

const SAMPLED_ROW_GROUPS = 2000;

async function measureClustering(host: AdvisorHost, table: TableFacts, names: readonly string[]): Promise<Clustering> {
  const { node, columns } = scanOf(table, [FILE_COLUMN, ROW_COLUMN, ...names]);
  const [file, row, ...filtered] = columns;
  const rowGroup = call("$divide", cast(present(row), BIGINT), bigint(ROW_GROUP_ROWS));
  const calls = [
    aggregateCall("count"),
    ...filtered.flatMap((column) => [aggregateCall("min", column), aggregateCall("max", column)]),
  ];
  const texts = project(
    groupBy(node, [present(file), rowGroup], calls),
    calls.map(({ output }) => ({ column: newColumn("text", VARCHAR), value: cast(output, VARCHAR) })),
  );
  const groups = await host.rows(
    allOf({ kind: "limit", input: texts, orderBy: [], offset: 0, count: SAMPLED_ROW_GROUPS }),
  );
  const rows = sum(groups.map(([count]) => Number(count)));
  return new Map(
    names.map((name, index) => {
      const { type, min, max } = present(boundsOf(table, name));
      const spans = groups.map(([count, ...ends]) => {
        const [low, high] = ends.slice(2 * index, 2 * index + 2).map((end) => magnitudeOf(String(end), type));
        return (Number(count) * ((high ?? max) - (low ?? min))) / (max - min);
      });
      return [name, sum(spans) / rows];
    }),
  );
}

/** For the columns that the workload filters, in the tables that have enough rows to skip any. */
export async function measureClusterings({ tables, inputs }: Model): Promise<Map<string, Clustering>> {
  const clusterings = new Map<string, Clustering>();
  for (const { table, canKeep } of tables) {
    const filtered = new Set(scansOf(inputs.queries, table.id).flatMap(({ use }) => [...use.constraint.keys()]));
    const names = [...filtered].filter((name) => boundsOf(table, name));
    if (!canKeep || names.length === 0 || table.statistics.rows <= ROW_GROUP_ROWS) continue;
    await yieldToEventLoop(inputs.host, `measuring the order of ${table.name}`);
    clusterings.set(table.id, await measureClustering(inputs.host, table, names));
  }
  return clusterings;
}
