import type { Advice } from "../advisor/answer/advice.ts";
import { isMostlySkipped } from "../advisor/answer/advice.ts";
import type { Verification } from "../advisor/answer/verification.ts";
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
import { verificationText } from "./output/verification.ts";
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
  readonly verify?: boolean;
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

async function fetchJson<T>(client: Client, sql: string, signal: AbortSignal): Promise<T> {
  const [row] = await runWithProgress(client, sql, signal);
  return JSON.parse(String(cellsOf(present(row))[0]));
}

/** `options` are those of ADVISE DISTRIBUTION, as SQL. */
export const fetchAdvice = (client: Client, options: readonly string[], signal: AbortSignal): Promise<Advice> =>
  fetchJson(client, `ADVISE DISTRIBUTION WITH (${["format = 'json'", ...options].join(", ")})`, signal);

/** One transaction, so that the advice is taken whole or not at all. */
export async function applyAdvice(client: Client, { statements }: Advice, signal: AbortSignal): Promise<void> {
  if (statements.length === 0) return;
  for (const sql of ["START TRANSACTION", ...statements, "COMMIT"]) await runWithProgress(client, sql, signal);
}

const sizeOption = (name: string, bytes: number | undefined): string[] =>
  bytes === undefined ? [] : [`${name} = '${BigInt(Math.floor(bytes))}B'`];

const jsonLine = (answer: Advice | Verification): string => `${escapeControls(JSON.stringify(answer))}\n`;

async function verify(client: Client, { outputFormat }: AdviseFlags, signal: AbortSignal): Promise<void> {
  const verification = await fetchJson<Verification>(client, "ADVISE VERIFY WITH (format = 'json')", signal);
  await standardOutput.write(
    outputFormat === "json" ? jsonLine(verification) : verificationText(verification, terminalWidth()),
  );
}

async function apply(client: Client, advice: Advice, signal: AbortSignal): Promise<void> {
  if (isMostlySkipped(advice)) {
    const share = formatPercent(advice.skippedShare);
    throw new SkeinError("INVALID_ARGUMENTS", `Nothing was applied: ${share} of the workload's weight was skipped`);
  }
  if (advice.statements.length === 0) return;
  await applyAdvice(client, advice, signal);
  warn("The advice has been applied.");
  const { nodes, queries } = advice;
  await runWithProgress(client, `ADVISE RECORD ${quoteString(JSON.stringify({ nodes, queries }))}`, signal);
  if (queries.length > 0) warn("Once the workload has run again, --verify shows what it moved.");
}

type Workload = Awaited<ReturnType<typeof readSource>>;

async function advise(
  client: Client,
  flags: AdviseFlags,
  workload: Workload | undefined,
  signal: AbortSignal,
): Promise<void> {
  const { nodes, dialect, replicationBudget, storageBudget, outputFormat } = flags;
  const options = [
    `dialect = ${quoteString(dialect)}`,
    ...(nodes === undefined ? [] : [`nodes = ${nodes}`]),
    ...sizeOption("replication_budget", replicationBudget),
    ...sizeOption("storage_budget", storageBudget),
    ...(workload ? [`workload = ${quoteString(workload.text)}`] : []),
  ];
  const advice = await fetchAdvice(client, options, signal);
  const source = workload ? (workload.file ?? "standard input") : "the query history";
  for (const { line, reason } of advice.skipped)
    warn(`Skipped ${source}${line === null ? "" : `, line ${line}`}: ${reason}`);
  if (outputFormat === "json") await standardOutput.write(jsonLine(advice));
  if (advice.skippedShare === 1) throw new SkeinError("INVALID_ARGUMENTS", `Every statement of ${source} was skipped`);
  if (outputFormat === "text") await standardOutput.write(adviceText(advice, terminalWidth()));
  if (flags.apply) return apply(client, advice, signal);
  const canApply = dialect === "skein" && advice.statements.length > 0 && !isMostlySkipped(advice);
  if (canApply && outputFormat === "text") warn("Nothing has changed. --apply runs these statements.");
}

/** `skein advise`. Gives the exit code. */
export async function runAdvise(flags: AdviseFlags): Promise<number> {
  const workload = flags.workload === undefined ? undefined : await readSource(flags.workload);
  const client = await connect(flags);
  const interrupted = await withInterrupts(ENDING_SIGNALS, async (signal) => {
    try {
      await (flags.verify ? verify(client, flags, signal) : advise(client, flags, workload, signal));
    } catch (error) {
      if (!signal.aborted) throw error;
    } finally {
      await client.close();
    }
  });
  return interrupted ?? 0;
}
