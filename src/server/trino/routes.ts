import { createHmac, randomBytes } from "node:crypto";
import type { FastifyError, FastifyInstance, FastifyRequest } from "fastify";
import { familyOf, ProtocolError, REQUEST_ID_HEADER, readCaller } from "../../client/headers.ts";
import { DEFAULT_CLIENT_TIMEOUT_MS } from "../../config/etc-folder.ts";
import { formatBytes, formatDuration } from "../../config/units.ts";
import { PRODUCT_VERSION } from "../../config/version.ts";
import type { Query } from "../../coordinator/query.ts";
import { accessDenied } from "../../spi/access.ts";
import { MAX_STATEMENT_LENGTH } from "../../sql/limits.ts";
import { PUBLIC } from "../security/authentication.ts";
import { OpenResults } from "./open-results.ts";
import { type QueryService, ResultPages } from "./result-pages.ts";
import { queryInfo } from "./status.ts";

export interface ClientProtocolOptions {
  readonly coordinator: QueryService;
  readonly isStarting: () => boolean;
  readonly clientTimeoutMs?: number;
}

type ResultRequest = { Params: { key: string; page: string } };
type QueryRequest = { Params: { id: string } };

const RESULT_URL = "/v1/statement/executing/:id/:key/:page";
/** UTF-8 takes at most three bytes for one of JavaScript's characters. The parser checks the exact limit. */
const MAX_BODY_BYTES = 3 * MAX_STATEMENT_LENGTH;
const TOO_LARGE = `A statement may have at most ${MAX_STATEMENT_LENGTH} characters, in ${formatBytes(MAX_BODY_BYTES)}`;

const originOf = (request: FastifyRequest): string => `${request.protocol}://${request.host}`;

const forbidden = (action: string): ProtocolError => new ProtocolError(403, accessDenied(action).reason);

function statementOf(body: Buffer | undefined): string {
  let sql: string;
  try {
    sql = new TextDecoder("utf-8", { fatal: true }).decode(body);
  } catch {
    throw new ProtocolError(400, "The statement is not UTF-8 text");
  }
  if (sql.trim() === "") throw new ProtocolError(400, "SQL statement is empty");
  return sql;
}

/** Trino's client protocol, as a Fastify plugin. */
export async function clientProtocol(app: FastifyInstance, options: ClientProtocolOptions): Promise<void> {
  const { coordinator, isStarting, clientTimeoutMs = DEFAULT_CLIENT_TIMEOUT_MS } = options;
  const results = new OpenResults(clientTimeoutMs);
  app.addHook("onClose", async () => results.close());
  const secret = randomBytes(32);
  const resultKey = (request: readonly unknown[]): string =>
    createHmac("sha256", secret).update(JSON.stringify(request)).digest("hex");

  // The body is SQL, whatever a client calls it.
  app.removeAllContentTypeParsers();
  app.addContentTypeParser("*", { parseAs: "buffer" }, (_request, body, done) => done(null, body));
  app.setErrorHandler(({ statusCode, message }: FastifyError, _request, reply) => {
    if (statusCode === undefined) throw new Error(message);
    return reply.code(statusCode).send(statusCode === 413 ? TOO_LARGE : message);
  });

  const needsUser = {
    onRequest: async ({ headers, login }: FastifyRequest): Promise<void> => void familyOf(headers, login),
  };
  const needsOwner = {
    async onRequest({ params, login }: FastifyRequest<ResultRequest>): Promise<void> {
      if (login !== undefined && (results.find(params.key)?.query.session.user ?? login) !== login)
        throw forbidden("use another user's result");
    },
  };

  app.post<{ Body?: Buffer }>("/v1/statement", { ...needsUser, bodyLimit: MAX_BODY_BYTES }, (request, reply) => {
    const sql = statementOf(request.body);
    const caller = readCaller(request.headers, request.login);
    // A browser sends a request again by itself if the connection breaks before the answer.
    const requestId = request.headers[REQUEST_ID_HEADER];
    const key = requestId ? resultKey([caller.session.user, requestId, sql]) : randomBytes(20).toString("hex");
    const pages =
      results.find(key) ?? results.add(key, new ResultPages(coordinator, sql, caller, originOf(request), key));
    return reply.type("application/json").send(pages.initialResponse());
  });

  app.get<ResultRequest>(RESULT_URL, { ...needsOwner, exposeHeadRoute: false }, async ({ params }, reply) => {
    const { headers, body } = await results.page(params.key, Number(params.page));
    return reply.headers(headers).type("application/json; charset=utf-8").send(body);
  });

  app.head<ResultRequest>(RESULT_URL, needsOwner, ({ params }, reply) => {
    results.touch(params.key);
    return reply.send();
  });

  app.delete<ResultRequest>(RESULT_URL, needsOwner, ({ params }, reply) => {
    results.cancel(params.key);
    return reply.code(204).send();
  });

  function queryOf(request: FastifyRequest<QueryRequest>): Query {
    const query = coordinator.find(request.params.id);
    if (!query) throw new ProtocolError(410, "No such query");
    if (!request.access.mayViewQueryOf(query.session.user)) throw forbidden("view query");
    return query;
  }

  app.get<QueryRequest>("/v1/query/:id", needsUser, async (request) =>
    queryInfo(queryOf(request), originOf(request) + request.url),
  );

  app.delete<QueryRequest>("/v1/query/:id", needsUser, (request, reply) => {
    const query = coordinator.find(request.params.id);
    if (query && !request.access.mayKillQueryOf(query.session.user)) throw forbidden("kill query");
    if (query?.isActive) query.abandon();
    return reply.code(204).send();
  });

  app.get("/v1/info", PUBLIC, async () => ({
    nodeVersion: { version: PRODUCT_VERSION },
    environment: "skein",
    coordinator: true,
    starting: isStarting(),
    uptime: formatDuration(process.uptime() * 1000),
  }));

  app.get("/v1/info/state", PUBLIC, (_request, reply) => reply.type("application/json").send('"ACTIVE"'));
}
