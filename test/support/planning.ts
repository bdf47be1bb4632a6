import { analyzeQuery, beginAnalysis } from "../../src/analyzer/analysis.ts";
import { applyProperties, defaultSettings } from "../../src/config/session-properties.ts";
import { tpchConnector } from "../../src/connectors/tpch/index.ts";
import { placeExchanges } from "../../src/optimizer/exchanges/placement.ts";
import { optimize } from "../../src/optimizer/optimizer.ts";
import { loadStatistics } from "../../src/optimizer/stats/load.ts";
import { isPassThrough } from "../../src/plan/node-builders.ts";
import { joinTypeOf, operatorDetail } from "../../src/plan/printing.ts";
import { childrenOf, nodesOf, treesOf } from "../../src/plan/traversal.ts";
import { parseStatement, parseType } from "../../src/sql/parser.ts";

/** A catalog of statistics without data. A table is `{ rows, columns: { name: distinct values or [type, statistics] },
 * uniqueKeys }`. */
export function describedCatalog(tables) {
  const columnOf = (given) =>
    Array.isArray(given) ? given : ["bigint", { distinctValues: given, min: "1", max: String(given) }];
  return {
    metadata: {
      listSchemas: async () => ["test"],
      listTables: async () => Object.keys(tables).map((name) => ({ name, kind: "table" })),
      async getTable(_, __, name) {
        const columns = Object.entries(tables[name]?.columns ?? {}).map(([column, given]) => ({
          name: column,
          type: parseType(columnOf(given)[0]),
        }));
        return tables[name] && { kind: "table", columns, handle: name };
      },
    },
    statistics: {
      async tableStatistics(_, name) {
        const { rows, columns, uniqueKeys } = tables[name];
        return (
          rows && {
            rows,
            uniqueKeys,
            columns: new Map(Object.entries(columns).map(([column, given]) => [column, columnOf(given)[1]])),
          }
        );
      },
    },
  };
}

const layoutOf = (given) => given && (given === "replicated" ? { kind: given } : { kind: "hashed", columns: given });

/**
 * `layouts` gives a table its key columns, or "replicated". `secondLayouts` gives it others by name, each as
 * `{ by, columns, sortKey }`.
 */
function withLayouts(connector, layouts, secondLayouts) {
  async function getTable(context, schema, name) {
    const table = await connector.metadata.getTable(context, schema, name);
    if (!table) return undefined;
    const all = table.columns.map((column) => column.name);
    const others = Object.entries(secondLayouts[name] ?? {}).map(([own, { by, columns = all, sortKey = [] }]) => ({
      name: own,
      handle: { layout: own },
      columns,
      layout: layoutOf(by),
      sortKey,
    }));
    return { ...table, layout: layoutOf(layouts[name]) ?? table.layout, layouts: others };
  }
  return { ...connector, metadata: { ...connector.metadata, getTable } };
}

/** An analyzed query and the optimizer's options, on the TPC-H tables unless another catalog is given. Workers have 10 GB. */
export async function prepareQuery(
  sql,
  {
    workers = 1,
    session = {},
    layouts = {},
    secondLayouts = {},
    schema = "sf10",
    catalog = tpchConnector.create(),
    dialect = undefined,
    timeZone = "UTC",
  } = {},
) {
  const catalogs = new Map([["test", withLayouts(catalog, layouts, secondLayouts)]]);
  const environment = { user: "test", catalog: "test", schema, timeZone, startTime: 0, dialect };
  const context = { queryId: "test", environment, partitions: workers, signal: new AbortController().signal };
  const settings = applyProperties(defaultSettings(10 * 2 ** 30), session);
  const query = parseStatement(sql, dialect);
  const analyzed = analyzeQuery(query, await beginAnalysis(query, catalogs, context, settings));
  const statistics = (rewritten) => loadStatistics(rewritten, catalogs, context);
  const options = {
    settings,
    workers,
    isLocal: workers === 1,
    timeZone,
    statistics,
    isRereadable: ({ table }) => catalogs.get(table.catalog).hasRepeatableSplits,
  };
  return { analyzed, options };
}

/** The query's plan without exchanges. */
export async function optimizeQuery(sql, choices = {}) {
  const { analyzed, options } = await prepareQuery(sql, choices);
  return optimize(analyzed, options);
}

/** The same with its exchanges. */
export async function planQuery(sql, options = {}) {
  const { plan, planning } = await optimizeQuery(sql, options);
  return { ...placeExchanges(plan, planning), estimator: planning.estimator, workers: planning.workers };
}

export const nodesIn = (plan, kind) =>
  treesOf(plan)
    .flatMap(nodesOf)
    .filter((node) => node.kind === kind);

export const tablesIn = (plan) => nodesIn(plan, "scan").map(({ table }) => table.name);

function label(node, { workers }, details) {
  if (node.kind === "scan") return ["scan", node.table.name, node.table.secondLayout?.name].join(" ").trim();
  if (details && !(node.kind === "project" && node.assignments.every(isPassThrough)))
    return `${node.kind} ${operatorDetail(node)}`;
  if (node.kind === "join") return `join ${joinTypeOf(node)}${workers > 1 ? ` ${node.placement.distribution}` : ""}`;
  if (node.kind === "exchange") return `exchange ${operatorDetail(node)}`;
  if (node.kind === "project" || node.kind === "filter") return undefined;
  return `${node.kind}${node.partial ? " partial" : ""}`;
}

/** Joins, exchanges, aggregates and scans; with `details`, every operator and its expressions. */
export function outline(plan, details = false) {
  const lines = (node, indent) => {
    const own = label(node, plan, details);
    const below = childrenOf(node).flatMap((child) => lines(child, own ? `${indent}  ` : indent));
    return own ? [indent + own, ...below] : below;
  };
  return [
    ...lines(plan.root, ""),
    ...[...plan.shared.values()].flatMap((tree) => ["shared", ...lines(tree, "  ")]),
  ].join("\n");
}

export const outlineOf = async (sql, options) => outline(await planQuery(sql, options));
export const detailsOf = async (sql, options) => outline(await planQuery(sql, options), true);
