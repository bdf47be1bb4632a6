import { type NodeProcess, startNodeProcess } from "../../bench/server-process.ts";
import { type Client, fetchAll } from "../../src/client/client.ts";
import { RemoteClient } from "../../src/client/remote.ts";
import { newSession, type Session } from "../../src/config/session.ts";

export interface QueryResult {
  readonly id: string;
  readonly names: string[];
  readonly types: string[];
  /** Parsed JSON: decimals are strings, and a bigint past 2^53 is rounded. */
  readonly rows: unknown[][];
}

/** Runs statements in one session. A failure is a `SkeinError`. */
export type RunQuery = (sql: string) => Promise<QueryResult>;

export interface Cluster extends NodeProcess {
  readonly query: RunQuery;
  /** Another session. */
  connect(session?: Partial<Session>): RunQuery;
  /** Another session, for reading page by page or cancelling. */
  client(session?: Partial<Session>): Client;
}

export interface ClusterOptions {
  readonly workers?: number;
  /** More flags for `skein server`, such as `--files`. */
  readonly flags?: readonly string[];
  readonly env?: NodeJS.ProcessEnv;
  /** The session of `query`. */
  readonly session?: Partial<Session>;
}

/** Starts a real `skein server` on a free port, with a data folder of its own. Call `stop` when done. */
export async function startCluster({ workers = 1, flags = [], env, session }: ClusterOptions = {}): Promise<Cluster> {
  const server = await startNodeProcess(["server", "--workers", String(workers), ...flags], env);
  const client = (choices?: Partial<Session>): Client =>
    new RemoteClient(new URL(server.url), newSession({ user: "test", ...choices }));
  const connect = (choices?: Partial<Session>): RunQuery => {
    const connection = client(choices);
    return async (sql) => {
      const { queryId, columns, rows } = await fetchAll(connection, sql);
      const [names, types] = [columns.map(({ name }) => name), columns.map(({ type }) => type)];
      return { id: queryId, names, types, rows: rows.map((row) => JSON.parse(row)) };
    };
  };
  return { ...server, query: connect(session), connect, client };
}
