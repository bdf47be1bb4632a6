/** Runs queries on a server that speaks Trino's client protocol. */
import type { Agent } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { reportFailure } from "../../config/background-failures.ts";
import type { StatementContext } from "../../spi/connector.ts";
import { ERROR_CODES, type ErrorName, SkeinError } from "../../types/errors.ts";
import { jsonItems } from "../../types/json-text.ts";
import { type Address, CONNECT_TIMEOUT_MS } from "../remote/address.ts";
import { connectionError, serverError } from "../remote/errors.ts";
import { type HttpResponse, isBusy, retryDelayMs } from "./retries.ts";

export interface RemotePage {
  readonly nextUri?: string;
  readonly columns?: readonly { readonly name: string; readonly type: string }[];
  /** The rows, as the text of a JSON array. */
  readonly data?: string;
  readonly error?: { readonly errorName: string; readonly errorType: string; readonly message: string };
}

interface RequestOptions {
  readonly body?: string;
  readonly signal?: AbortSignal;
}

/** The server answers within seconds even when it has no rows, so a longer silence means that it is gone. */
const PAGE_LIMIT_MS = 120_000;
/** How long a busy server is asked again. Shutting down waits for a cancellation, so that gets less. */
const RETRY_LIMIT_MS = 120_000;
const CANCEL_RETRY_LIMIT_MS = 3000;
const MAX_RESETS = 6;
const DATA_MEMBER = /^"data"\s*:\s*/;

/** Carries an error of the remote SQL's own, which `fail` can only report as a generic one. */
export const failureText = (name: string, message: string): string => `[${name}] ${message}`;

function failureOf(catalog: string, { errorName, errorType, message }: NonNullable<RemotePage["error"]>): SkeinError {
  const [, name = errorName, reason] = /^(?:\[([A-Z_]+)\] )?(?:line \d+:\d+: )?(.*)$/s.exec(message) ?? [];
  const known = name in ERROR_CODES ? (name as ErrorName) : "GENERIC_USER_ERROR";
  return new SkeinError(errorType === "USER_ERROR" ? known : "JDBC_ERROR", `Catalog '${catalog}': ${reason}`);
}

function parsePage(body: string): RemotePage | undefined {
  const members = jsonItems(body);
  const data = members.find((member) => DATA_MEMBER.test(member));
  try {
    const page = JSON.parse(`{${members.filter((member) => member !== data).join()}}`);
    const rows = data?.replace(DATA_MEMBER, "");
    return page.stats ? { ...page, data: rows === "null" ? undefined : rows } : undefined;
  } catch {
    return undefined;
  }
}

export class TrinoClient {
  private readonly agents = new Map<string, Agent>();
  private readonly cancellations = new Set<Promise<unknown>>();
  private readonly address: Address;
  private readonly origin: string;

  constructor(address: Address) {
    const { host, port, tls } = address;
    this.address = address;
    this.origin = new URL(`${tls ? "https" : "http"}://${host.includes(":") ? `[${host}]` : host}:${port}`).origin;
  }

  async *pages(context: StatementContext, sql: string): AsyncGenerator<RemotePage> {
    context.signal.throwIfAborted();
    // The first request is never cut off: only its answer says what to cancel.
    let page = await this.fetchPage(context, "POST", "/v1/statement", { body: sql });
    const cancel = (): void => {
      if (page.nextUri === undefined) return;
      const settled: Promise<unknown> = this.sendWithRetries(context, "DELETE", page.nextUri, {})
        .catch(reportFailure("cancelling a remote query", { catalog: this.address.catalog }))
        .then(() => this.cancellations.delete(settled));
      this.cancellations.add(settled);
    };
    try {
      for (;;) {
        if (page.error) throw failureOf(this.address.catalog, page.error);
        yield page;
        if (page.nextUri === undefined) return;
        page = await this.fetchPage(context, "GET", page.nextUri, { signal: context.signal });
      }
    } finally {
      cancel();
    }
  }

  /** A small result. */
  async all(context: StatementContext, sql: string): Promise<{ columns: RemotePage["columns"]; rows: unknown[][] }> {
    let columns: RemotePage["columns"];
    let rows: unknown[][] = [];
    for await (const page of this.pages(context, sql)) {
      columns ??= page.columns;
      rows = rows.concat(JSON.parse(page.data ?? "[]"));
    }
    return { columns, rows };
  }

  async close(): Promise<void> {
    await Promise.all(this.cancellations);
    for (const agent of this.agents.values()) agent.destroy();
  }

  private async fetchPage(
    context: StatementContext,
    method: string,
    uri: string,
    options: RequestOptions,
  ): Promise<RemotePage> {
    const answer = await this.sendWithRetries(context, method, uri, options);
    const page = answer.status === 200 ? parsePage(answer.body) : undefined;
    if (page) return page;
    throw this.failure("unexpected answer", answer);
  }

  /** The connector only reads, so every request is safe to repeat. */
  private async sendWithRetries(
    context: StatementContext,
    method: string,
    uri: string,
    options: RequestOptions,
  ): Promise<HttpResponse> {
    const isCancellation = method === "DELETE";
    const signal = isCancellation ? undefined : context.signal;
    const deadline = Date.now() + (isCancellation ? CANCEL_RETRY_LIMIT_MS : RETRY_LIMIT_MS);
    let resets = 0;
    for (let attempt = 0; ; attempt++) {
      const answer = await this.send(context, method, uri, options).catch((error: NodeJS.ErrnoException) => {
        signal?.throwIfAborted();
        // A kept connection may have been closed just then.
        if (error.code !== "ECONNRESET" || ++resets > MAX_RESETS) throw connectionError(this.address, error);
        return undefined;
      });
      if (answer && (!isBusy(answer) || (isCancellation && answer.status === 200))) return answer;
      const delay = retryDelayMs(attempt, answer?.retryAfter);
      if (answer && Date.now() + delay > deadline) {
        const asked = answer.retryAfter === undefined ? "" : ` (Retry-After: ${answer.retryAfter})`;
        throw this.failure(`the server is busy for too long${asked}`, answer);
      }
      await sleep(delay, undefined, { signal }).catch(() => signal?.throwIfAborted());
    }
  }

  private failure(reason: string, { status, body }: HttpResponse): SkeinError {
    return serverError(this.address, new Error(`${reason}, HTTP ${status}: ${body.slice(0, 200)}`));
  }

  private async send(
    { environment }: StatementContext,
    method: string,
    uri: string,
    { body, signal }: RequestOptions,
  ): Promise<HttpResponse> {
    const { scheme, user = environment.user, password, tls } = this.address;
    const url = new URL(uri, this.origin);
    const transport = url.protocol === "https:" ? await import("node:https") : await import("node:http");
    const agent = this.agents.get(url.protocol) ?? new transport.Agent({ keepAlive: true, ...tls });
    this.agents.set(url.protocol, agent);
    const prefix = scheme === "presto" ? "X-Presto" : "X-Trino";
    const headers = {
      [`${prefix}-User`]: Buffer.from(user).toString("latin1"),
      [`${prefix}-Source`]: "skein",
      [`${prefix}-Time-Zone`]: environment.timeZone,
      [`${prefix}-Client-Capabilities`]: "PARAMETRIC_DATETIME",
      // Trino 434's dynamic filter loses the rows of a join on such a key when the build side has only NULLs in it.
      ...(body?.includes("IS NOT DISTINCT FROM") && { "X-Trino-Session": "enable_dynamic_filtering=false" }),
    };
    // A gateway may send us on to another server, which does not get the password.
    const auth = password !== undefined && url.origin === this.origin ? `${user}:${password}` : undefined;
    return new Promise((resolve, reject) => {
      const request = transport.request(url, { method, headers, agent, auth, signal }, (response) => {
        const answer = (chunks: Buffer[]): void =>
          resolve({
            status: response.statusCode ?? 0,
            body: Buffer.concat(chunks).toString(),
            retryAfter: response.headers["retry-after"],
          });
        response.toArray().then(answer, reject);
      });
      // Only a request for results is ever held back by the server.
      const limit = method === "GET" ? PAGE_LIMIT_MS : 2 * CONNECT_TIMEOUT_MS;
      const deadline = setTimeout(() => request.destroy(new Error("it does not answer")), limit);
      request.on("close", () => clearTimeout(deadline));
      request.on("error", reject).end(body);
    });
  }
}
