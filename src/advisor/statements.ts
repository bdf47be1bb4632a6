/** The advisor's SQL statements, as rows. */

import type { AdviseDistribution, AdvisorStatement, ShowDistribution, VerifyAdvice } from "../sql/syntax/advice.ts";
import { SkeinError } from "../types/errors.ts";
import type { Json } from "../types/json.ts";
import { arrayOf, BIGINT, BOOLEAN, DOUBLE, formatType, isHashable, type SqlType, VARCHAR } from "../types/sql-type.ts";
import { didYouMean } from "../types/suggestions.ts";
import { advise, nodeCountOf } from "./advisor.ts";
import type { Advice } from "./answer/advice.ts";
import { partsOf } from "./answer/parts.ts";
import type { Verification, VerifiedQuery } from "./answer/verification.ts";
import { formatPercent, sum } from "./figures.ts";
import type { AdvisorHost } from "./host.ts";
import { heavyHitters, measureKey } from "./keys/measurement.ts";
import { nullObjection, skewObjection, staticObjections } from "./keys/objections.ts";
import { type Key, keyText } from "./layout.ts";
import { recordPromise, verifyPromise } from "./promises.ts";
import { isSkewed, skewOf } from "./skew.ts";
import { findTable, gatherFacts, type TableFacts } from "./tables.ts";
import { TARGET_ENGINES } from "./target-engines.ts";
import { usesOf } from "./workload/join-graph.ts";

export interface AdvisorResult {
  readonly columns: readonly { readonly name: string; readonly type: SqlType }[];
  readonly rows: readonly (readonly Json[])[];
}

const columnsOf = (types: Readonly<Record<string, SqlType>>): AdvisorResult["columns"] =>
  Object.entries(types).map(([name, type]) => ({ name, type }));

const roundFigure = (number: number): number => Number(number.toFixed(4));

const KEY_COLUMNS = columnsOf({
  distribution_key: VARCHAR,
  qualifies: BOOLEAN,
  skew: DOUBLE,
  rows_per_node: arrayOf(BIGINT),
  distinct_values: BIGINT,
  null_fraction: DOUBLE,
  heavy_hitters: VARCHAR,
  objections: VARCHAR,
});

function keysToShow({ key }: ShowDistribution, { columns, id }: TableFacts): Key[] {
  if (!key) return columns.flatMap(({ name, type }) => (isHashable(type) ? [[name]] : []));
  for (const [index, name] of key.columns.entries()) {
    const column = columns.find((each) => each.name === name);
    const suggestion = didYouMean(
      name,
      columns.map((each) => each.name),
    );
    if (!column)
      throw new SkeinError("COLUMN_NOT_FOUND", `Column '${name}' does not exist in ${id}${suggestion}`, key.at);
    if (key.columns.indexOf(name) < index)
      throw new SkeinError("DUPLICATE_COLUMN_NAME", `Column '${name}' appears twice in the key`, key.at);
    if (!isHashable(column.type))
      throw new SkeinError(
        "NOT_SUPPORTED",
        `Column '${name}' of type ${formatType(column.type)} cannot be a distribution key`,
        key.at,
      );
  }
  return [key.columns];
}

async function showDistribution(statement: ShowDistribution, host: AdvisorHost): Promise<AdvisorResult> {
  const table = await gatherFacts(host, await findTable(host, statement.table));
  const keys = keysToShow(statement, table);
  const dialect = TARGET_ENGINES[statement.dialect ?? "skein"];
  const rows: Json[][] = [];
  for (const key of keys) {
    host.report(`measuring key ${rows.length + 1} of ${keys.length}`);
    const measurement = await measureKey(host, table, key, nodeCountOf(statement.nodes, host));
    const hitters = await heavyHitters(host, table, measurement);
    const objections = [
      ...(isSkewed(measurement.rowsPerNode) ? [skewObjection(measurement, hitters)] : []),
      ...staticObjections(table, key, usesOf([], table.id, key), dialect),
      ...nullObjection(measurement, dialect),
    ];
    rows.push([
      keyText(key).slice(1, -1),
      objections.length === 0,
      roundFigure(skewOf(measurement.rowsPerNode)),
      [...measurement.rowsPerNode],
      measurement.distinct,
      roundFigure(measurement.nullShare),
      hitters.map(({ value, share }) => `${value} (${formatPercent(share)})`).join(", ") || null,
      objections.map(({ text }) => text).join("; ") || null,
    ]);
  }
  return { columns: KEY_COLUMNS, rows };
}

const ADVICE_COLUMNS = columnsOf({
  table_name: VARCHAR,
  distribution: VARCHAR,
  keep: BOOLEAN,
  skew: DOUBLE,
  reasons: VARCHAR,
  runner_up: VARCHAR,
  statement_group: BIGINT,
  statements: VARCHAR,
  bytes_before: BIGINT,
  bytes_after: BIGINT,
  design: VARCHAR,
  bytes_read_before: BIGINT,
  bytes_read_after: BIGINT,
  storage_bytes: BIGINT,
});

/** A row for each table; then, as in SHOW STATS, one without a name for the whole. A group's statements are on its first. */
function adviceRows(advice: Advice): Json[][] {
  const { tables, groups, notes, skipped } = advice;
  const rows = tables.map((each): Json[] => {
    const { table, distribution, keep, after, reasons, runnerUp, layouts } = each;
    const index = groups.findIndex((group) => group.tables.includes(table));
    const statements = groups[index]?.tables[0] === table ? groups[index]?.statements : undefined;
    return [
      table,
      distribution,
      keep,
      after && roundFigure(after.skew),
      reasons.join("\n"),
      runnerUp && `${runnerUp.distribution}: ${runnerUp.reason}`,
      index < 0 ? null : index + 1,
      statements?.map((statement) => `${statement};`).join("\n") ?? null,
      null,
      null,
      partsOf(each)
        .map(({ title, reasons }) => `${title}: ${reasons.join(" ")}`)
        .join("\n") || null,
      null,
      null,
      sum(layouts.map(({ action, bytes }) => (action === "drop" ? 0 : bytes))),
    ];
  });
  const skips = skipped.map(({ line, reason }) => `Skipped${line === null ? "" : ` line ${line}`}: ${reason}`);
  const bigints = (...totals: number[]): number[] => totals.map((total) => Math.min(total, Number.MAX_SAFE_INTEGER));
  const moved = bigints(advice.bytesBefore, advice.bytesAfter);
  const others = bigints(advice.bytesReadBefore, advice.bytesReadAfter, advice.storageBytes);
  return [
    ...rows,
    [null, null, null, null, [...notes, ...skips].join("\n"), null, null, null, ...moved, null, ...others],
  ];
}

async function adviseDistribution(statement: AdviseDistribution, host: AdvisorHost): Promise<AdvisorResult> {
  const advice = await advise(statement, host);
  if (statement.format === "json") return { columns: columnsOf({ advice: VARCHAR }), rows: [[JSON.stringify(advice)]] };
  return { columns: ADVICE_COLUMNS, rows: adviceRows(advice) };
}

const VERIFICATION_COLUMNS = columnsOf({
  statement: VARCHAR,
  runs: BIGINT,
  bytes_before: BIGINT,
  bytes_promised: BIGINT,
  bytes_measured: BIGINT,
  notes: VARCHAR,
});

/** A row for each statement; then one without a statement for the whole. */
async function verifyAdvice({ format }: VerifyAdvice, host: AdvisorHost): Promise<AdvisorResult> {
  const verification = await verifyPromise(host);
  if (format === "json")
    return { columns: columnsOf({ verification: VARCHAR }), rows: [[JSON.stringify(verification)]] };
  const bytesOf = ({ bytesBefore, bytesPromised, bytesMeasured }: Verification | VerifiedQuery): Json[] =>
    [bytesBefore, bytesPromised, bytesMeasured].map(
      (bytes) => bytes && Math.min(Math.round(bytes), Number.MAX_SAFE_INTEGER),
    );
  const rows = verification.queries.map((query) => [query.sql, query.runs, ...bytesOf(query), null]);
  const whole = [null, null, ...bytesOf(verification), verification.notes.join("\n") || null];
  return { columns: VERIFICATION_COLUMNS, rows: [...rows, whole] };
}

export async function runAdvisorStatement(statement: AdvisorStatement, host: AdvisorHost): Promise<AdvisorResult> {
  switch (statement.kind) {
    case "showDistribution":
      return showDistribution(statement, host);
    case "adviseDistribution":
      return adviseDistribution(statement, host);
    case "recordAdvice":
      return { columns: columnsOf({ statements: BIGINT }), rows: [[await recordPromise(statement, host)]] };
    case "verifyAdvice":
      return verifyAdvice(statement, host);
  }
}
