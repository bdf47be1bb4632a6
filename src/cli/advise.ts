import type { Advice } from "../advisor/answer/advice.ts";
import { isMostlySkipped } from "../advisor/answer/advice.ts";
import { formatPercent } from "../advisor/figures.ts";
import { type Client, cellsOf } from "../client/client.ts";
import { escapeControls } from "../client/terminal-text.ts";
import { quoteString } from "../sql/quoting.ts";
import type { DialectName } from "../sql/syntax/advice.ts";
import { asSkeinError, present, SkeinError } from "../types/errors.ts";
import { connect } from "./connect.ts";
import type { ConnectionFlags } from "./flags.ts";
import { ENDING_SIGNALS, withInterrupts } from "./interrupts.ts";
import { adviceText } from "./output/advice.ts";
import { standardOutput, terminalWidth } from "./output/sink.ts";
import { readSource } from "./query.ts";
import { ProgressLine } from "./shell/progress-line.ts";

export interface AdviseFlags extends ConnectionFlags {
  readonly workload?: string;
  readonly nodes?: number;
  readonly dialect: DialectName;
  readonly replicationBudget?: number;
  readonly storageBudget?: number;
  readonly outputFormat: "text" | "json";
  readonly apply?: boolean;
}

/** Where stderr is a log and not a terminal, long work writes a line this often. */
const LOG_INTERVAL_MS = 10_000;

const warn = (text: string): void => void process.stderr.write(`${escapeControls(text)}\n`);

async function runWithProgress(client: Client, sql: string, signal: AbortSignal): Promise<string[]> {
  const line = new ProgressLine();
  const log = (): void => warn(`${line.elapsed}: ${line.progress?.activity ?? "running"}`);
  const timer = process.stderr.isTTY ? undefined : setInterval(log, LOG_INTERVAL_MS);
  const rows: string[] = [];
  try {
    for await (const page of client.execute(sql, { signal })) {
      line.progress = page.progress;
      rows.push(...page.rows);
    }
    return rows;
  } catch (error) {
    // The user has not seen this statement, so a place in it would mean nothing.
    const { errorName, reason } = asSkeinError(error);
    throw new SkeinError(errorName, reason);
  } finally {
    clearInterval(timer);
    line.stop();
  }
}

/** `options` are those of ADVISE DISTRIBUTION, as SQL. */
export async function fetchAdvice(client: Client, options: readonly string[], signal: AbortSignal): Promise<Advice> {
  const sql = `ADVISE DISTRIBUTION WITH (${["format = 'json'", ...options].join(", ")})`;
  const [row] = await runWithProgress(client, sql, signal);
  return JSON.parse(String(cellsOf(present(row))[0]));
}

/** One transaction, so that the advice is taken whole or not at all. */
export async function applyAdvice(client: Client, { statements }: Advice, signal: AbortSignal): Promise<void> {
  if (statements.length === 0) return;
  for (const sql of ["START TRANSACTION", ...statements, "COMMIT"]) await runWithProgress(client, sql, signal);
}

const sizeOption = (name: string, bytes: number | undefined): string[] =>
  bytes === undefined ? [] : [`${name} = '${BigInt(Math.floor(bytes))}B'`];

/** `skein advise`. Gives the exit code. */
export async function runAdvise(flags: AdviseFlags): Promise<number> {
  const { nodes, dialect, replicationBudget, storageBudget, outputFormat, apply } = flags;
  const workload = flags.workload === undefined ? undefined : await readSource(flags.workload);
  const options = [
    `dialect = ${quoteString(dialect)}`,
    ...(nodes === undefined ? [] : [`nodes = ${nodes}`]),
    ...sizeOption("replication_budget", replicationBudget),
    ...sizeOption("storage_budget", storageBudget),
    ...(workload ? [`workload = ${quoteString(workload.text)}`] : []),
  ];
  const client = await connect(flags);
  const interrupted = await withInterrupts(ENDING_SIGNALS, async (signal) => {
    try {
      const advice = await fetchAdvice(client, options, signal);
      const source = workload ? (workload.file ?? "standard input") : "the query history";
      for (const { line, reason } of advice.skipped)
        warn(`Skipped ${source}${line === null ? "" : `, line ${line}`}: ${reason}`);
      const isAllSkipped = advice.skippedShare === 1;
      if (outputFormat === "json") await standardOutput.write(`${escapeControls(JSON.stringify(advice))}\n`);
      else if (!isAllSkipped) await standardOutput.write(adviceText(advice, terminalWidth()));
      if (isAllSkipped) throw new SkeinError("INVALID_ARGUMENTS", `Every statement of ${source} was skipped`);
      if (apply && isMostlySkipped(advice)) {
        const share = formatPercent(advice.skippedShare);
        throw new SkeinError("INVALID_ARGUMENTS", `Nothing was applied: ${share} of the workload's weight was skipped`);
      }
      if (advice.statements.length === 0) return;
      if (apply) await applyAdvice(client, advice, signal);
      if (apply) warn("The advice has been applied.");
      else if (dialect === "skein" && outputFormat === "text" && !isMostlySkipped(advice))
        warn("Nothing has changed. --apply runs these statements.");
    } catch (error) {
      if (!signal.aborted) throw error;
    } finally {
      await client.close();
    }
  });
  return interrupted ?? 0;
}
