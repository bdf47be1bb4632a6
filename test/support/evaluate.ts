import { tmpdir } from "node:os";
import { analyzeQuery, beginAnalysis } from "../../src/analyzer/analysis.ts";
import { defaultSettings } from "../../src/config/session-properties.ts";
import { Kernel } from "../../src/kernel/kernel.ts";
import { clientQuery } from "../../src/kernel/task-sql.ts";
import { parseStatement } from "../../src/sql/parser.ts";
import { parseRow } from "../../src/types/json-text.ts";
import { formatType } from "../../src/types/sql-type.ts";

const MEMORY = 2 ** 30;
let opened;

/** The plan of a query without tables, as it was analyzed and then rewritten. */
export async function analyzed(sql, options = {}) {
  const { timeZone = "UTC", startTime = Date.now(), rewrite = (plan) => plan, dialect = "trino" } = options;
  const environment = { user: "test", catalog: "warehouse", schema: "public", timeZone, startTime, dialect };
  const context = { queryId: "test", environment, partitions: 1, signal: new AbortController().signal };
  const query = parseStatement(sql, { dialect });
  const plan = analyzeQuery(
    query,
    await beginAnalysis(query, new Map(), context, { ...defaultSettings(MEMORY), dialect }),
  );
  return { plan: rewrite(plan), environment };
}

/** The kernel's SQL for a query without tables, and the types of its columns. */
export async function compile(sql, options) {
  const { plan, environment } = await analyzed(sql, options);
  const columns = plan.outputs.map(({ column }) => column);
  const fragment = { root: plan.root, columns, shared: [...plan.shared] };
  return {
    sql: clientQuery({ fragment, leaves: () => [], environment }, plan.orderBy),
    types: columns.map(({ type }) => formatType(type)),
  };
}

/** Runs a query without tables on a kernel, as it was analyzed. Values are as in Trino's protocol. */
export async function select(sql, options) {
  opened ??= Kernel.open({ threads: 1, memoryBytes: MEMORY, folders: [], spillFolder: tmpdir() });
  const compiled = await compile(sql, options);
  const rows = [];
  for await (const batch of (await opened).stream(compiled.sql)) rows.push(...batch.map(parseRow));
  return { types: compiled.types, rows };
}

export async function evaluate(expression, options) {
  const { types, rows } = await select(`SELECT ${expression}`, options);
  return { type: types[0], value: rows[0][0] };
}
