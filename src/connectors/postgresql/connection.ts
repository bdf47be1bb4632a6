import { once } from "node:events";
import { createReadStream } from "node:fs";
import { connect } from "node:net";
import { pipeline } from "node:stream/promises";
import type { Client } from "pg";
import { reportFailure } from "../../config/background-failures.ts";
import { type Address, CONNECT_TIMEOUT_MS } from "../remote/address.ts";
import type { Connection } from "../remote/connections.ts";

/** Set in each transaction and not in the session, which a pooler such as PgBouncer shares with others. */
const SETTINGS = Object.entries({
  TimeZone: "UTC",
  DateStyle: "ISO, YMD",
  extra_float_digits: "3",
  bytea_output: "hex",
  standard_conforming_strings: "on",
  idle_in_transaction_session_timeout: "0",
}).map(([name, value]) => `SET LOCAL ${name} = '${value}'`);

/** The schemes of its URLs, each with the default port. */
export const POSTGRES_PORTS = { postgresql: 5432, postgres: 5432 };

export const LOCK_TIMEOUT_MS = 30_000;

const CANCEL_REQUEST = 80_877_102;
const NO_TLS = "The server does not support SSL connections";

/** Whether the server was reached, and so might take a connection of another kind. */
const isRefusal = ({ syscall, message }: NodeJS.ErrnoException): boolean =>
  syscall !== "connect" && syscall !== "getaddrinfo" && message !== "timeout expired";

export const quoteText = (text: string): string =>
  `${text.includes("\\") ? "E" : ""}'${text.replace(/['\\]/g, "$&$&")}'`;

export class PostgresConnection implements Connection {
  isOpen = true;
  readonly address: Address;
  private readonly client: Client;

  private constructor(client: Client, address: Address) {
    this.client = client;
    this.address = address;
    client.on("error", () => this.close());
  }

  static async open(address: Address): Promise<PostgresConnection> {
    try {
      return await PostgresConnection.connect(address);
    } catch (first) {
      if (!address.fallback || !isRefusal(first as Error)) throw first;
      return PostgresConnection.connect({ ...address, ...address.fallback }).catch((second: Error) => {
        const reasons = new Set([(first as Error).message, second.message].filter((reason) => reason !== NO_TLS));
        throw new Error([...reasons].join("; then: "));
      });
    }
  }

  private static async connect(address: Address): Promise<PostgresConnection> {
    const { default: pg } = await import("pg");
    const { host, port, user, password, path, tls } = address;
    const client = new pg.Client({
      host,
      port,
      user,
      password,
      database: path || undefined,
      ssl: tls ?? false,
      application_name: "skein",
      connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
      keepAlive: true,
    });
    const connection = new PostgresConnection(client, address);
    try {
      await client.connect();
      return connection;
    } catch (error) {
      connection.close();
      throw error;
    }
  }

  async query<Row extends object>(sql: string, values?: readonly unknown[]): Promise<Row[]> {
    return (await this.client.query<Row>(sql, values && [...values])).rows;
  }

  beginReading(isolation: "READ COMMITTED" | "REPEATABLE READ", lockTimeoutMs: number): Promise<void> {
    return this.begin(`ISOLATION LEVEL ${isolation} READ ONLY`, lockTimeoutMs);
  }

  beginWriting(): Promise<void> {
    return this.begin("", LOCK_TIMEOUT_MS);
  }

  /** The rows in COPY's text format, as fast as they are taken. */
  async *copyOut(query: string): AsyncGenerator<Buffer> {
    const { to } = await import("pg-copy-streams");
    yield* this.client.query(to(`COPY (${query}) TO STDOUT`)).on("error", () => this.close());
  }

  async copyIn(target: string, csvFile: string): Promise<void> {
    const { from } = await import("pg-copy-streams");
    const copy = this.client.query(from(`COPY ${target} FROM STDIN (FORMAT csv)`));
    await pipeline(createReadStream(csvFile), copy);
  }

  /** The protocol's CancelRequest, which a pooler passes on, unlike a process id for `pg_cancel_backend`. */
  async cancel(): Promise<void> {
    const { processID, secretKey } = this.client as Client & { processID: number; secretKey: number };
    const request = Buffer.alloc(16);
    for (const [index, word] of [16, CANCEL_REQUEST, processID, secretKey].entries())
      request.writeInt32BE(word, index * 4);
    const socket = connect({ host: this.address.host, port: this.address.port, timeout: CONNECT_TIMEOUT_MS });
    socket.on("timeout", () => socket.destroy()).write(request);
    await once(socket.resume(), "close");
  }

  close(): void {
    const { catalog } = this.address;
    if (this.isOpen) this.client.end().catch(reportFailure("closing a remote connection", { catalog }));
    this.isOpen = false;
  }

  private async begin(mode: string, lockTimeoutMs: number): Promise<void> {
    await this.query([`BEGIN ${mode}`, ...SETTINGS, `SET LOCAL lock_timeout = ${lockTimeoutMs}`].join("; "));
  }
}
