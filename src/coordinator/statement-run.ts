import { type Analysis, beginAnalysis } from "../analyzer/analysis.ts";
import { createPacer, runStep } from "../config/planning-budget.ts";
import type { Session } from "../config/session.ts";
import type { Settings } from "../config/session-properties.ts";
import type { RowSink } from "../execution/task-runner.ts";
import { pushIntoConnectors } from "../optimizer/connector-pushdown.ts";
import { type OptimizedPlan, optimize } from "../optimizer/optimizer.ts";
import { loadStatistics } from "../optimizer/stats/load.ts";
import type { RowEncoding } from "../plan/fragment.ts";
import type { QueryPlan } from "../plan/nodes.ts";
import type { Admission, Slot } from "../scheduler/admission.ts";
import { type ExecutionHost, execute } from "../scheduler/execution.ts";
import type { FinishedStage } from "../scheduler/stage.ts";
import { ownRightsOnly } from "../spi/access.ts";
import type { Catalogs } from "../spi/catalog.ts";
import type { StatementContext, WriteResult } from "../spi/connector.ts";
import type { AdvisorStatement } from "../sql/syntax/advice.ts";
import { present } from "../types/errors.ts";
import type { Json } from "../types/json.ts";
import { parseRow } from "../types/json-text.ts";
import { lineOf, type TextCell } from "../types/postgres-text.ts";
import type { Backpressure } from "./backpressure.ts";
import type { Query, ResultColumn } from "./query.ts";
import type { Transactions } from "./transactions.ts";

export interface StatementHost extends ExecutionHost {
  /** The settings of a session that has changed none. */
  defaults(): Settings;
  readonly transactions: Transactions;
  advise(statement: AdvisorStatement, run: StatementRun): Promise<void>;
  readonly admission: Admission;
  readonly backpressure: Backpressure;
  findQuery(queryId: string): Query | undefined;
  /** Scales each estimate at random; tests use it to reach plans that true statistics would not choose. */
  readonly distortion?: () => number;
}

function cellOf(value: Json): TextCell {
  if (typeof value === "boolean") return value ? "t" : "f";
  // The only arrays that are known beforehand hold numbers, which need no quotes.
  if (Array.isArray(value)) return `{${value.join(",")}}`;
  return value === null ? null : String(value);
}

/** What a statement's handler works with: its session, and the means to plan, run and answer. */
export class StatementRun {
  readonly query: Query;
  context: StatementContext;
  readonly settings: Settings;
  readonly host: StatementHost;
  /** The values of `?` and `$n`, from EXECUTE or from the client's protocol. */
  parameters: Analysis["parameters"] = [];
  encoding: RowEncoding = "trino";
  /** Set by EXPLAIN ANALYZE, which shows the stages of each plan that has run in place of the result. */
  profiles: FinishedStage[][] | undefined;
  /** That of the latest plan to run. */
  private slot: Slot | undefined;

  constructor(host: StatementHost, query: Query, context: StatementContext, settings: Settings) {
    this.host = host;
    this.query = query;
    this.context = context;
    this.settings = settings;
  }

  get catalogs(): Catalogs {
    return this.host.catalogs;
  }

  get session(): Session {
    return this.query.session;
  }

  /** From here on, a view lends the user none of its owner's rights. */
  useOwnRights(): void {
    const { access } = this.context;
    if (access) this.context = { ...this.context, access: ownRightsOnly(access) };
  }

  /** Loads the tables that the syntax names. */
  analysis(syntax: object, parameters = this.parameters): Promise<Analysis> {
    return beginAnalysis(syntax, this.catalogs, this.context, this.settings, parameters);
  }

  /** Loads those tables, and runs `work` as a step of planning. */
  async analyze<T>(syntax: object, work: (analysis: Analysis) => T): Promise<T> {
    const pace = createPacer(this.context.signal);
    const analysis = await this.analysis(syntax);
    await pace();
    return runStep(() => work({ ...analysis, shared: new Map() }), this.context.signal);
  }

  optimized(plan: QueryPlan): Promise<OptimizedPlan> {
    const { catalogs, context, settings, host } = this;
    const { active, id } = host.nodes;
    const isLocal = context.partitions === 1 && active.length === 1 && active[0]?.id === id;
    const statistics = (rewritten: QueryPlan): ReturnType<typeof loadStatistics> =>
      loadStatistics(rewritten, catalogs, context);
    return optimize(plan, {
      settings,
      workers: context.partitions,
      isLocal,
      statistics,
      pushdown: (ordered, planning) => pushIntoConnectors(ordered, planning, catalogs, context),
      distortion: host.distortion,
      signal: context.signal,
    });
  }

  /** Runs the plan, and sends its rows to the client. */
  async answer(plan: QueryPlan): Promise<void> {
    if (!this.profiles) this.query.columns = plan.outputs.map(({ name, column }) => ({ name, type: column.type }));
    const emit: RowSink = (rows) => this.host.backpressure.emit(this.query, rows, present(this.slot));
    await this.execute(plan, this.profiles ? async () => {} : emit, this.encoding);
    // A cancel that came after the last row has dropped the unread ones, and the rest must not pass for the whole.
    this.context.signal.throwIfAborted();
  }

  /** Sends the client rows that are known already, as values of Trino's protocol. */
  async reply(columns: readonly ResultColumn[], rows: readonly (readonly Json[])[]): Promise<void> {
    if (this.profiles) return;
    this.query.columns = columns;
    this.query.output.add(
      rows.map((row) => (this.encoding === "trino" ? JSON.stringify(row) : lineOf(row.map(cellOf)))),
    );
  }

  /** A small result, as values of Trino's protocol. An integer too long for a double is text. */
  async rows(plan: QueryPlan): Promise<Json[][]> {
    const rows: Json[][] = [];
    await this.execute(plan, async (batch) => {
      for (const row of batch) rows.push(parseRow(row));
    });
    return rows;
  }

  /** Runs a plan that has a target, and gives what its accepted tasks wrote. */
  async write(plan: QueryPlan): Promise<WriteResult[]> {
    const { results } = present((await this.execute(plan)).at(-1));
    return results.map(({ rows, written = null }) => ({ rows, written }));
  }

  private async execute(analyzed: QueryPlan, sink?: RowSink, encoding?: RowEncoding): Promise<FinishedStage[]> {
    const { query, context, profiles } = this;
    const plan = await this.optimized(analyzed);
    const hasBegun = query.state !== "PLANNING";
    const planned = Date.now();
    if (!hasBegun) [query.state, query.planningMs] = ["QUEUED", planned - present(query.startedAt)];
    const stages = await this.host.admission.within(plan, hasBegun, context.signal, (slot) => {
      this.slot = slot;
      query.queuedMs += Date.now() - planned;
      query.state = "RUNNING";
      return execute(this.host, { plan, query, context, sink, encoding, profiles: profiles !== undefined });
    });
    profiles?.push(stages);
    return stages;
  }
}
