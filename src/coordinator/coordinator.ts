import { randomBytes } from "node:crypto";
import { sessionZone } from "../analyzer/time-zones.ts";
import type { QueueLimits } from "../config/etc-folder.ts";
import { type Session, TIME_ZONE_PROPERTY } from "../config/session.ts";
import { applyProperties, defaultSettings, type PropertyValues, type Settings } from "../config/session-properties.ts";
import { formatDuration } from "../config/units.ts";
import { Backpressure } from "../exchange/backpressure.ts";
import { ResultSpool } from "../exchange/result-spool.ts";
import type { RowEncoding } from "../plan/fragment.ts";
import { Admission } from "../scheduler/admission.ts";
import type { Membership } from "../scheduler/membership.ts";
import { type Access, accessDenied, FULL_ACCESS, onDefinerRightsUsed } from "../spi/access.ts";
import type { Expression } from "../sql/syntax/expressions.ts";
import type { Statement } from "../sql/syntax/statements.ts";
import { type Description, describe } from "../statements/description.ts";
import { createDispatcher, type Dispatcher, type StatementServices } from "../statements/dispatch.ts";
import { StatementRun } from "../statements/statement-run.ts";
import type { Dialect } from "../types/dialect.ts";
import { type Position, SkeinError } from "../types/errors.ts";
import type { QueryRecord } from "../types/query-records.ts";
import type { SqlType } from "../types/sql-type.ts";
import { Compactor } from "./compactor.ts";
import { EndedQueries } from "./ended-queries.ts";
import { settingValues } from "./postgres-settings.ts";
import { Query } from "./query.ts";
import { createExecutor, createReply, createTransactionControl, type Scheduling } from "./query-services.ts";
import { timeoutOf } from "./stored-settings.ts";
import { Transactions } from "./transactions.ts";

export interface CoordinatorParts
  extends Omit<Scheduling, "admission" | "backpressure">,
    Pick<StatementServices, "advise"> {
  readonly queue?: QueueLimits;
  readonly transactionIdleMs?: number;
  readonly threads: number;
  readonly sessionDefaults: PropertyValues;
  /** This node's own, which stands for a worker's while there is none. */
  readonly memoryBytes: number;
  /** Absent when every user may do everything. */
  readonly accessOf?: (user: string) => Access;
  /** Told of each statement that has succeeded, but for the console's lookups. */
  succeeded(query: Query, statement: Statement, parameters: readonly Expression[]): void;
}

export interface SubmitOptions {
  /** Where the text starts in a script, for the positions in errors. */
  readonly origin?: Position;
  /** The text's syntax, if the caller has it already. */
  readonly statement?: Statement;
  /** What that syntax was parsed as, where the session may have changed its dialect since. */
  readonly dialect?: Dialect;
  /** The values of `?` and `$n`. */
  readonly parameters?: readonly Expression[];
  readonly encoding?: RowEncoding;
  /** For a cursor's query. One that is held computes all its rows before it gives any, and then needs no snapshot. */
  readonly cursor?: "streamed" | "held";
}

/** Longer timers overflow in Node, and fire at once. */
const MAX_TIMER_MS = 2 ** 31 - 1;

/** Takes statements from every protocol, runs them, and remembers the latest. */
export class Coordinator {
  readonly nodes: Membership;
  /** Each is told of every query that has ended. */
  readonly observers: ((query: Query) => void)[] = [];
  private readonly parts: CoordinatorParts;
  private readonly scheduling: Scheduling;
  private readonly transactions: Transactions;
  private readonly dispatch: Dispatcher;
  private readonly compactor = new Compactor((session, signal, work) => this.runHidden(session, signal, work));
  private readonly running = new Map<string, { query: Query; ended: Promise<void> }>();
  private readonly ended = new EndedQueries();
  private lastDefaults: { readonly memoryBytes: number; readonly settings: Settings } | undefined;
  private submitted = 0;
  private readonly instance = randomBytes(3).toString("hex").slice(1);

  constructor(parts: CoordinatorParts) {
    this.parts = parts;
    this.nodes = parts.nodes;
    const results = new ResultSpool(parts.runner.spool.pathOf("results"));
    this.transactions = new Transactions(parts.catalogs, parts.transactionIdleMs);
    this.dispatch = createDispatcher({
      advise: parts.advise,
      defaults: () => this.defaults(),
      findQuery: (id) => this.find(id),
    });
    this.scheduling = {
      ...parts,
      admission: new Admission(parts.queue),
      backpressure: new Backpressure(parts, results, parts.queue?.spooledBytes),
    };
  }

  /** Never throws: a statement that fails ends its query with the error. */
  submit(sql: string, session: Session, options: SubmitOptions = {}): Query {
    const query = new Query(this.nextQueryId(), sql, session, options.dialect);
    query.isCursor = options.cursor !== undefined;
    if (options.cursor === "held") query.output.hold();
    const ended = Promise.resolve()
      .then(() =>
        this.transactions.runInTransaction(query, () =>
          this.run(query, options, (run) => this.runText(sql, query, run, options)),
        ),
      )
      .then(
        () => query.end(),
        (error) => query.end(error),
      )
      .then(() => this.remember(query));
    this.running.set(query.id, { query, ended });
    return query;
  }

  /** Finds the types of a statement's parameters and result. It runs nothing, and is not listed among the queries. */
  async describe(
    statement: Statement,
    session: Session,
    declared: readonly (SqlType | undefined)[] = [],
  ): Promise<Description> {
    const query = new Query(this.nextQueryId(), "", session);
    query.dropRows();
    try {
      this.transactions.requireUsable(session);
      return await this.run(query, {}, (run) => describe(statement, run, declared, this.dispatch));
    } finally {
      query.end();
    }
  }

  /** Whether other coordinators may serve the same warehouse. */
  get hasPeers(): boolean {
    return [...this.parts.catalogs.values()].some(({ isShared }) => isShared);
  }

  accessOf(user: string): Access {
    return this.parts.accessOf?.(user) ?? FULL_ACCESS;
  }

  /** Among those that this process has run. */
  find(queryId: string): Query | undefined {
    const record = this.findRecord(queryId);
    return record instanceof Query ? record : undefined;
  }

  queries(): Query[] {
    return this.records().filter((record) => record instanceof Query);
  }

  /** Among the restored ones too. */
  findRecord(queryId: string): QueryRecord | undefined {
    return this.running.get(queryId)?.query ?? this.ended.find(queryId);
  }

  records(): QueryRecord[] {
    return [...this.ended.list(), ...[...this.running.values()].map(({ query }) => query)];
  }

  /** Takes the queries of an earlier process, oldest first. */
  restore(records: readonly QueryRecord[]): void {
    for (const record of records) this.ended.add(record);
  }

  /** Notes that the session's client is at work, so that its transaction is not idle. */
  keepAlive(session: Session): void {
    this.transactions.keepAlive(session);
  }

  /** Ends what belongs to a lasting connection. */
  async disconnect({ connectionId }: Session): Promise<void> {
    await this.stop(
      ({ session }) => connectionId !== undefined && session.connectionId === connectionId,
      new SkeinError("USER_CANCELED", "The connection has ended"),
    );
    if (connectionId !== undefined) await this.transactions.endConnection(connectionId);
  }

  async close(): Promise<void> {
    await this.stop(() => true, new SkeinError("SERVER_SHUTTING_DOWN", "The server is shutting down"));
    await this.compactor.close(this.nodes.active.length > 0);
    this.nodes.close();
  }

  private async stop(chosen: (query: Query) => boolean, reason: SkeinError): Promise<void> {
    const entries = [...this.running.values()].filter(({ query }) => chosen(query));
    for (const { query } of entries) query.cancel(reason);
    await Promise.all(entries.map(({ ended }) => ended));
  }

  /** The settings of a session that has changed none. */
  defaults(): Settings {
    const memories = this.nodes.active.map(({ memoryBytes }) => memoryBytes);
    const memoryBytes = memories.length > 0 ? Math.min(...memories) : this.parts.memoryBytes;
    if (this.lastDefaults?.memoryBytes !== memoryBytes) {
      const settings = applyProperties(defaultSettings(memoryBytes), this.parts.sessionDefaults);
      this.lastDefaults = { memoryBytes, settings };
    }
    return this.lastDefaults.settings;
  }

  private async runHidden<T>(
    session: Session,
    signal: AbortSignal,
    work: (run: StatementRun) => Promise<T>,
  ): Promise<T> {
    const query = new Query(this.nextQueryId(), "", session);
    const cancel = (): void => query.cancel(signal.reason);
    signal.addEventListener("abort", cancel);
    try {
      return await this.run(query, {}, work);
    } finally {
      signal.removeEventListener("abort", cancel);
      query.end();
    }
  }

  private async runText(sql: string, query: Query, run: StatementRun, options: SubmitOptions): Promise<void> {
    const { origin, parameters = [] } = options;
    const statement = options.statement ?? (await run.parse(sql, origin));
    await this.dispatch(statement, run);
    if (!query.isLookup) this.parts.succeeded(query, statement, parameters);
  }

  private async run<T>(
    query: Query,
    { parameters = [], encoding = "trino" }: SubmitOptions,
    work: (run: StatementRun) => Promise<T>,
  ): Promise<T> {
    const { user, catalog, schema, transactionId, connectionId, backendPid, properties } = query.session;
    const { dialect } = query;
    const access = this.parts.accessOf?.(user);
    if (access && !access.mayExecute()) throw accessDenied("execute query");
    const { [TIME_ZONE_PROPERTY]: zone = query.session.timeZone, ...chosen } = properties;
    const defaults = this.defaults();
    const settings = applyProperties(defaults, chosen);
    const { maxRunTime = Infinity } = settings;
    const expire = (): void =>
      query.cancel(
        new SkeinError("EXCEEDED_TIME_LIMIT", `Query exceeded the maximum time limit of ${formatDuration(maxRunTime)}`),
      );
    const timer = maxRunTime <= MAX_TIMER_MS ? setTimeout(expire, maxRunTime) : undefined;
    try {
      query.state = "PLANNING";
      query.startedAt = Date.now();
      const environment = {
        user,
        groups: access?.groups,
        catalog,
        schema,
        searchPath: query.searchPath,
        timeZone: sessionZone(zone),
        startTime: query.startedAt,
        transactionStartTime: this.transactions.startTimeOf(query.session),
        backendPid,
        dialect,
        settings: settingValues(defaults)(query.session),
      };
      const partitions = Math.max(1, this.nodes.workerCount);
      const hideSizes = (): void => {
        query.hidesSizes = true;
      };
      const context = {
        queryId: query.id,
        environment,
        partitions,
        transactionId,
        connectionId,
        lockTimeoutMs: timeoutOf(query.session, "lock_timeout"),
        access: access && onDefinerRightsUsed(access, hideSizes),
        signal: query.signal,
      };
      return await work(
        new StatementRun({
          catalogs: this.parts.catalogs,
          session: query.session,
          context,
          settings,
          parameters,
          executor: createExecutor(this.scheduling, query, partitions, encoding),
          transaction: createTransactionControl(this.transactions, this.compactor, query),
          client: createReply(query, encoding),
        }),
      );
    } finally {
      clearTimeout(timer);
    }
  }

  private remember(query: Query): void {
    this.running.delete(query.id);
    for (const observer of this.observers) observer(query);
    this.ended.add(query);
  }

  /** In Trino's form: the time, a counter, and what tells this coordinator from others. */
  private nextQueryId(): string {
    const time = new Date().toISOString().slice(0, 19).replace(/[-:]/g, "").replace("T", "_");
    return `${time}_${String(this.submitted++).padStart(5, "0")}_${this.instance}`;
  }
}
