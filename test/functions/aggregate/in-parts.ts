import path from "node:path";
import { Kernel } from "../../../src/kernel/kernel.ts";
import { readParquet } from "../../../src/kernel/relations.ts";
import { clientQuery, copyToFile, pieceFormat } from "../../../src/kernel/task-sql.ts";
import { isSplittable, splitCall } from "../../../src/plan/aggregates.ts";
import { FALSE } from "../../../src/plan/expression-builders.ts";
import { nodesOf, transformUp } from "../../../src/plan/traversal.ts";
import { parseRow } from "../../../src/types/json-text.ts";
import { formatType } from "../../../src/types/sql-type.ts";
import { analyzed } from "../../support/evaluate.ts";

const aggregateIn = (plan) => nodesOf(plan.root).find(({ kind }) => kind === "aggregate");

export const canSplit = async (sql: string) => aggregateIn((await analyzed(sql)).plan).calls.every(isSplittable);

/**
 * Runs `SELECT aggregates FROM ... GROUP BY part` as if each part were on a worker of its own, and gives the aggregates
 * of all parts together. One more worker has no rows. States are merged twice, and go through Parquet each time.
 */
export function inParts(folder: string) {
  const opening = Kernel.open({ threads: 1, memoryBytes: 2 ** 30, folders: [folder], spillFolder: folder });
  let files = 0;

  return async (sql: string) => {
    const kernel = await opening;
    const { plan, environment } = await analyzed(sql);
    const aggregate = aggregateIn(plan);
    const first = aggregate.calls.map(splitCall);
    const second = first.map(({ upper }) => splitCall(upper));
    const inputs = (root, columns, sources) => ({
      fragment: { root, columns, shared: [] },
      leaves: ({ fields }) => [{ from: readParquet(sources), columns: fields.map((_, index) => `f${index}`) }],
      environment,
    });
    const write = async (node, sources = []) => {
      const file = path.join(folder, `${files++}.parquet`);
      const states = node.calls.map(({ output }) => output);
      await kernel.run(copyToFile(pieceFormat(kernel), inputs(node, states, sources), file));
      return file;
    };
    const merging = (steps, calls) => {
      const fields = steps.map(({ lower }) => ({ column: lower.output, source: lower.output }));
      return { kind: "aggregate", keys: [], calls, input: { kind: "remote", fragment: 0, fields } };
    };

    const partial = { ...aggregate, calls: first.map(({ lower }) => lower) };
    const idle = { ...partial, keys: [], input: { kind: "filter", input: aggregate.input, predicates: [FALSE] } };
    const intermediate = merging(
      first,
      second.map(({ lower }) => lower),
    );
    const merged = [await write(intermediate, [await write(idle)]), await write(intermediate, [await write(partial)])];
    const final = merging(
      second,
      second.map(({ upper }) => upper),
    );
    const columns = plan.outputs.map(({ column }) => column);
    const withoutKey = (node) => ({
      ...node,
      assignments: node.assignments.filter(({ column }) => column.id !== aggregate.keys[0].id),
    });
    const root = transformUp(plan.root, (node) => {
      if (node.kind === "aggregate") return final;
      return node.kind === "project" && node.input === final ? withoutKey(node) : node;
    });
    const rows = [];
    for await (const batch of kernel.stream(clientQuery(inputs(root, columns, merged), []))) {
      rows.push(...batch.map(parseRow));
    }
    return { types: columns.map(({ type }) => formatType(type)), rows };
  };
}
