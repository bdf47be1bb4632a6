import { type Analysis, beginAnalysis } from "../analyzer/analysis.ts";
import { createPacer, runStep } from "../config/planning-budget.ts";
import type { Session } from "../config/session.ts";
import type { Settings } from "../config/session-properties.ts";
import { pushIntoConnectors } from "../optimizer/connector-pushdown.ts";
import type { OptimizerOptions } from "../optimizer/optimizer.ts";
import { type OptimizedPlan, optimize } from "../optimizer/optimizer.ts";
import { prunePartitions } from "../optimizer/partition-pruning.ts";
import { PlanCache } from "../optimizer/plan-cache.ts";
import { loadStatistics } from "../optimizer/stats/load.ts";
import { memoize } from "../plan/expression.ts";
import type { PlanNode, QueryPlan } from "../plan/nodes.ts";
import { nodesOf, treesOf } from "../plan/traversal.ts";
import type { Catalogs } from "../spi/catalog.ts";
import type { StatementContext, WriteResult } from "../spi/connector.ts";
import { parseStatementInSlices } from "../sql/parser.ts";
import type { Statement } from "../sql/syntax/statements.ts";
import type { Position } from "../types/errors.ts";
import { present } from "../types/errors.ts";
import type { Json } from "../types/json.ts";
import { parseRow } from "../types/json-text.ts";
import type { ResultColumn } from "../types/query-records.ts";
import { resolveSequenceCalls } from "./sequence-calls.ts";
import type { Executor, PlanRequest, Reply, StageOutput, TransactionControl } from "./services.ts";

export interface StatementParts {
  readonly catalogs: Catalogs;
  readonly session: Session;
  readonly context: StatementContext;
  readonly settings: Settings;
  /** The values of `?` and `$n`, from EXECUTE or from the client's protocol. */
  readonly parameters: Analysis["parameters"];
  readonly executor: Executor;
  readonly transaction: TransactionControl;
  readonly client: Reply;
  /** What the parts of a statement with writes in its WITH share. */
  readonly pinned?: Partial<Pick<Analysis, "tables" | "written">>;
}

const planCacheOf = memoize((_: Catalogs) => new PlanCache());

/** What every handler works with: its session, and the means to plan, run and answer. It never changes. */
export class StatementRun implements StatementParts {
  readonly catalogs: Catalogs;
  readonly session: Session;
  readonly context: StatementContext;
  readonly settings: Settings;
  readonly parameters: Analysis["parameters"];
  readonly executor: Executor;
  readonly transaction: TransactionControl;
  readonly client: Reply;
  readonly pinned: StatementParts["pinned"];

  constructor(parts: StatementParts) {
    this.catalogs = parts.catalogs;
    this.session = parts.session;
    this.context = parts.context;
    this.settings = parts.settings;
    this.parameters = parts.parameters;
    this.executor = parts.executor;
    this.transaction = parts.transaction;
    this.client = parts.client;
    this.pinned = parts.pinned;
  }

  /** For a statement inside this one, as that of EXECUTE or EXPLAIN. */
  with(changes: Partial<StatementParts>): StatementRun {
    return new StatementRun({ ...this, ...changes });
  }

  /** Parses a text in the statement's dialect. */
  parse(text: string, origin?: Position): Promise<Statement> {
    const { environment, signal } = this.context;
    return parseStatementInSlices(text, { origin, dialect: environment.dialect }, signal);
  }

  /** Loads the tables that the syntax names. */
  async analysis(syntax: object, parameters = this.parameters): Promise<Analysis> {
    const { catalogs, context, settings } = this;
    const analysis = await beginAnalysis(syntax, catalogs, context, settings, parameters, (plan) => this.rows(plan));
    return { ...analysis, ...this.pinned };
  }

  /** Loads those tables, and runs `work` as a step of planning. */
  async analyze<T>(syntax: object, work: (analysis: Analysis) => T): Promise<T> {
    const pace = createPacer(this.context.signal);
    const analysis = await this.analysis(syntax);
    await pace();
    return runStep(() => work({ ...analysis, shared: new Map() }), this.context.signal);
  }

  optimizerOptions(): OptimizerOptions {
    const { catalogs, context, settings } = this;
    return {
      ...this.executor.cluster(),
      settings,
      workers: context.partitions,
      timeZone: context.environment.timeZone,
      isRereadable: ({ table }) => catalogs.get(table.catalog)?.hasRepeatableSplits === true,
      statistics: (rewritten) => loadStatistics(rewritten, catalogs, context),
      pushdown: (ordered, planning) => pushIntoConnectors(ordered, planning, catalogs, context),
      signal: context.signal,
    };
  }

  /** With the statement's `syntax`, the result of an earlier run may be used again. */
  optimize(plan: QueryPlan, syntax?: object): Promise<OptimizedPlan> {
    const { catalogs } = this;
    const options = this.optimizerOptions();
    const isPushedInto = (node: PlanNode): boolean =>
      node.kind === "scan" && catalogs.get(node.table.catalog)?.pushdown !== undefined;
    const isReusable = syntax && !options.distortion && !treesOf(plan).flatMap(nodesOf).some(isPushedInto);
    return isReusable ? planCacheOf(catalogs).optimize(syntax, plan, options) : optimize(plan, options);
  }

  /** Runs the plan, and sends its rows to the client. */
  async answer(plan: QueryPlan, syntax?: object): Promise<void> {
    this.client.setColumns(plan.outputs.map(toResultColumn));
    await this.execute(plan, "client", syntax);
    // A cancel that came after the last row has dropped the unread ones, and the rest must not pass for the whole.
    this.context.signal.throwIfAborted();
  }

  /** Sends the client rows that are known already, as values of Trino's protocol. */
  async reply(columns: readonly ResultColumn[], rows: readonly (readonly Json[])[]): Promise<void> {
    this.client.setColumns(columns);
    this.client.addRows(rows);
  }

  /** A small result, as values of Trino's protocol. An integer too long for a double is text. */
  async rows(plan: QueryPlan): Promise<Json[][]> {
    return this.rowsOf(await this.prepare(plan));
  }

  /** Runs a plan that has a target, and gives what its accepted tasks wrote. */
  async write(plan: QueryPlan): Promise<WriteResult[]> {
    const { results } = present((await this.execute(plan)).at(-1));
    const isOnlyAttempt = this.executor.hasOnlyFinishedTasks();
    return results.map(({ rows, written = null }) => ({ rows, written, isOnlyAttempt }));
  }

  private async execute(
    plan: QueryPlan,
    destination?: PlanRequest["destination"],
    syntax?: object,
  ): Promise<readonly StageOutput[]> {
    return this.executor.execute({ plan: await this.prepare(plan, syntax), context: this.context, destination });
  }

  private async prepare(plan: QueryPlan, syntax?: object): Promise<OptimizedPlan> {
    const optimized = await this.optimize(await resolveSequenceCalls(this, plan), syntax);
    return prunePartitions(optimized, (keys) => this.rowsOf(keys));
  }

  private async rowsOf(plan: OptimizedPlan): Promise<Json[][]> {
    const rows: Json[][] = [];
    const destination = (batch: readonly string[]): void => {
      for (const row of batch) rows.push(parseRow(row));
    };
    await this.executor.execute({ plan, context: this.context, destination });
    return rows;
  }
}

export const toResultColumn = ({ name, column, isComputed }: QueryPlan["outputs"][number]): ResultColumn =>
  isComputed ? { name, type: column.type, isComputed } : { name, type: column.type };
