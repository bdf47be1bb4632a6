import http, { type IncomingMessage } from "node:http";
import https from "node:https";
import { setTimeout as sleep } from "node:timers/promises";
import { isLoopback } from "../config/addresses.ts";
import { certificatesIn } from "../config/certificates.ts";
import { applyChanges, type Session } from "../config/session.ts";
import { SkeinError } from "../types/errors.ts";
import { type Client, type ExecuteOptions, fetchAll, type ResultPage } from "./client.ts";
import { readChanges, sessionHeaders } from "./headers.ts";
import { errorOf, pageOf, parseStatementResponse, type StatementResponse } from "./protocol.ts";

/** A reader may sit in the pager for longer than the server waits for a silent client. */
const HEARTBEAT_MS = 30_000;
/** The server answers within seconds even when it has no rows, so a longer silence means that it is gone. */
const SOCKET_TIMEOUT_MS = 120_000;
const MAX_RETRIES = 10;
const RETRY_AFTER_MS = 1000;
/** A prepared statement comes back whole in a header. */
const MAX_HEADER_BYTES = 16 * 2 ** 20;

export interface Credentials {
  /** Of the session's user. */
  readonly password?: string;
  /** The authorities to trust, in place of the usual ones. */
  readonly caFile?: string;
}

const UNKNOWN_AUTHORITY = /SELF_SIGNED|UNABLE_TO_(GET_ISSUER|VERIFY_LEAF)/;

/** A session on a server that speaks Trino's protocol. */
export class RemoteClient implements Client {
  session: Session;
  private readonly server: URL;
  private readonly transport: typeof http | typeof https;
  private readonly agent: http.Agent;
  private readonly authorization: string;

  constructor(server: URL, session: Session, { password, caFile }: Credentials = {}) {
    if (password !== undefined && server.protocol !== "https:" && !isLoopback(server.hostname)) {
      throw new SkeinError("GENERIC_USER_ERROR", `A password is sent only over TLS. Use https://${server.host}`);
    }
    this.authorization =
      password === undefined ? "" : `Basic ${Buffer.from(`${session.user}:${password}`).toString("base64")}`;
    this.server = server;
    this.session = session;
    this.transport = server.protocol === "https:" ? https : http;
    this.agent = new this.transport.Agent({ keepAlive: true, ca: caFile && certificatesIn(caFile) });
  }

  async *execute(sql: string, options: ExecuteOptions = {}): AsyncGenerator<ResultPage> {
    const { origin, signal } = options;
    signal?.throwIfAborted();
    let reply = await this.fetchResponse("POST", "/v1/statement", sql);
    // Cancelling by id leaves the result readable, so the reply still tells whether a write got through first.
    const cancel = (): void => void this.sendBestEffort("DELETE", `/v1/query/${reply.id}`);
    if (signal?.aborted) cancel();
    signal?.addEventListener("abort", cancel);
    const heartbeat = setInterval(() => this.sendBestEffort("HEAD", reply.nextUri), HEARTBEAT_MS).unref();
    try {
      for (;;) {
        const { error, nextUri } = reply;
        if (error) throw errorOf(error, origin);
        yield pageOf(reply);
        if (nextUri === undefined) return;
        reply = await this.fetchResponse("GET", nextUri);
      }
    } finally {
      clearInterval(heartbeat);
      signal?.removeEventListener("abort", cancel);
      await this.sendBestEffort("DELETE", reply.nextUri);
    }
  }

  async close(): Promise<void> {
    try {
      if (this.session.transactionId !== undefined) await fetchAll(this, "ROLLBACK");
    } finally {
      this.agent.destroy();
    }
  }

  private async fetchResponse(method: string, uri: string, sql?: string): Promise<StatementResponse> {
    const { origin } = this.server;
    const { response, body } = await this.sendWithRetry(method, uri, sql).catch(
      ({ message, code }: NodeJS.ErrnoException) => {
        const hint = UNKNOWN_AUTHORITY.test(code ?? "") ? ". Name the certificate's authority with --ca-file" : "";
        throw new SkeinError("NO_NODES_AVAILABLE", `Cannot reach ${origin}: ${message || code}${hint}`);
      },
    );
    if (response.statusCode === 401) {
      const reason = this.authorization ? "refused the password of" : "needs a password. Set SKEIN_PASSWORD to that of";
      throw new SkeinError("PERMISSION_DENIED", `${origin} ${reason} the user ${this.session.user}`);
    }
    const reply = response.statusCode === 200 ? parseStatementResponse(body) : undefined;
    if (!reply) {
      const reason = `Unexpected answer from ${origin}: HTTP ${response.statusCode}: ${body.slice(0, 200)}`;
      throw new SkeinError("GENERIC_USER_ERROR", reason);
    }
    this.session = applyChanges(this.session, readChanges(response.headers));
    return reply;
  }

  /** If this does not get through, the server's own timeout ends the query. */
  private async sendBestEffort(method: string, uri: string | undefined): Promise<void> {
    if (uri !== undefined) await this.send(method, uri).catch(() => undefined);
  }

  /** A server with too many connections answers 503 before it does anything, so even a statement may be sent again. */
  private async sendWithRetry(...request: Parameters<RemoteClient["send"]>): ReturnType<RemoteClient["send"]> {
    for (let retry = 0; ; retry++) {
      const answer = await this.send(...request);
      const { statusCode, headers } = answer.response;
      if (statusCode !== 503 || !headers["retry-after"] || retry === MAX_RETRIES) return answer;
      await sleep(RETRY_AFTER_MS);
    }
  }

  private send(method: string, uri: string, sql?: string): Promise<{ response: IncomingMessage; body: string }> {
    return new Promise((resolve, reject) => {
      const all = { ...sessionHeaders(this.session), authorization: this.authorization };
      const headers = Object.fromEntries(Object.entries(all).filter(([, value]) => value));
      // Only the path is taken from a link, so that the password goes to no other server.
      const { pathname, search } = new URL(uri, this.server);
      const options = { method, path: pathname + search, headers, agent: this.agent, maxHeaderSize: MAX_HEADER_BYTES };
      const request = this.transport.request(this.server.origin, options, (response) => {
        response.toArray().then((chunks) => resolve({ response, body: Buffer.concat(chunks).toString() }), reject);
      });
      request.setTimeout(SOCKET_TIMEOUT_MS, () => request.destroy(new Error("it does not answer")));
      request.on("error", reject).end(sql);
    });
  }
}
