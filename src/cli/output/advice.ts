/** The advisor's answer for a terminal. */

import type { Advice, Spread, TableAdvice } from "../../advisor/answer/advice.ts";
import { isMostlySkipped } from "../../advisor/answer/advice.ts";
import { partsOf } from "../../advisor/answer/parts.ts";
import { describeSkew, nodesToDraw } from "../../advisor/skew.ts";
import { escapeControls, wrap } from "../../client/terminal-text.ts";
import { formatBytes, formatCount, pluralize } from "../../config/units.ts";

const BAR_WIDTH = 30;
const DEFAULT_WIDTH = 120;
const QUERY_COLUMN_WIDTH = 8;

/** `scale` is the rows of a full bar. */
function bars(label: string, { rowsPerNode }: Spread, scale: number): string[] {
  const shown = nodesToDraw(rowsPerNode);
  return [
    `  ${label}: ${describeSkew(rowsPerNode)}${shown.length < rowsPerNode.length ? " (the fullest and the emptiest nodes)" : ""}`,
    ...shown.map(([node, rows]) => {
      const bar = "█".repeat(Math.round((BAR_WIDTH * rows) / scale)).padEnd(BAR_WIDTH, "·");
      return `    node ${String(node).padStart(String(rowsPerNode.length - 1).length)} ${bar} ${formatCount(rows)}`;
    }),
  ];
}

const bullet = (text: string, width: number): string[] =>
  wrap(text, Math.max(20, width - 4)).map((line, index) => `  ${index === 0 ? "-" : " "} ${line.trimEnd()}`);

function tableLines(advice: TableAdvice, width: number): string[] {
  const { table, distribution, current, keep, reasons, runnerUp, before, after } = advice;
  const scale = Math.max(1, ...(before?.rowsPerNode ?? []), ...(after?.rowsPerNode ?? []));
  const change = current === null ? distribution : `${distribution}, in place of ${current}`;
  return [
    `${table}: ${keep ? `keep ${distribution}` : change}`,
    ...reasons.flatMap((reason) => bullet(reason, width)),
    ...(runnerUp ? bullet(`Runner-up: ${runnerUp.distribution}. ${runnerUp.reason}`, width) : []),
    ...(before && !keep ? bars("Now", before, scale) : []),
    ...(after ? bars(keep ? "Now" : "Advised", after, scale) : []),
    ...partsOf(advice).flatMap((part) => [
      ...wrap(`${part.title}:`, Math.max(20, width - 2)).map((line) => `  ${line.trimEnd()}`),
      ...part.reasons.flatMap((reason) => bullet(reason, width - 2)).map((line) => `  ${line}`),
    ]),
  ];
}

function trafficLines(advice: Advice, width: number): string[] {
  const { queries, bytesBefore, bytesAfter, bytesReadBefore, bytesReadAfter } = advice;
  const reading = `The scans are predicted to read ${formatBytes(bytesReadAfter)} in place of ${formatBytes(bytesReadBefore)}, uncompressed.`;
  const row = (cells: readonly (string | number)[], sql = ""): string =>
    [...`${cells.map((cell) => String(cell).padStart(QUERY_COLUMN_WIDTH)).join(" ")}  ${sql}`]
      .slice(0, width)
      .join("")
      .trimEnd();
  return [
    "Bytes that each statement is predicted to move:",
    row(["line", "runs", "before", "after"], "statement"),
    ...queries.map((query) =>
      row([query.line ?? "", query.weight, formatBytes(query.bytesBefore), formatBytes(query.bytesAfter)], query.sql),
    ),
    row(["", "all", formatBytes(bytesBefore), formatBytes(bytesAfter)]),
    ...(formatBytes(bytesReadAfter) === formatBytes(bytesReadBefore) ? [] : [reading]),
  ];
}

function statementLines({ groups, skippedShare }: Advice): string[] {
  if (groups.length === 0 && isMostlySkipped({ skippedShare }))
    return ["No change is advised, but most of the workload was skipped."];
  if (groups.length === 0) return ["Keep every table as it is."];
  const withSemicolons = (statements: readonly string[]): string[] => statements.map((statement) => `${statement};`);
  return groups.flatMap(({ tables, statements }) =>
    tables.length > 1
      ? ["", `-- The changes to these ${tables.length} tables depend on each other:`, ...withSemicolons(statements), ""]
      : withSemicolons(statements),
  );
}

export function adviceText(advice: Advice, width = DEFAULT_WIDTH): string {
  const { nodes, notes, tables, queries, replicatedBytes, replicationBudget, storageBytes, storageBudget } = advice;
  const storage = `Second layouts take about ${formatBytes(storageBytes)} on disk, of a budget of ${formatBytes(storageBudget)}.`;
  const replication = `${formatBytes(replicatedBytes)} is replicated, of a budget of ${formatBytes(replicationBudget)}.`;
  const paragraphs = [
    [
      `Advice on ${pluralize(tables.length, "table")} for ${formatCount(nodes)} nodes`,
      ...[...notes, replication, ...(storageBytes > 0 ? [storage] : [])].flatMap((note) => bullet(note, width)),
    ],
    ...tables.map((table) => tableLines(table, width)),
    ...(queries.length > 0 ? [trafficLines(advice, width)] : []),
    statementLines(advice),
  ];
  return escapeControls(
    `${paragraphs
      .map((lines) => lines.join("\n"))
      .join("\n\n")
      .replace(/\n{3,}/g, "\n\n")
      .trimEnd()}\n`,
  );
}
