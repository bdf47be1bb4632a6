import { once } from "node:events";
import { createReadStream } from "node:fs";
import { connect } from "node:net";
import { pipeline } from "node:stream/promises";
import type { Client } from "pg";
import { type Address, CONNECT_TIMEOUT_MS } from "../remote/address.ts";
import type { Connection } from "../remote/connections.ts";

/** Set in each transaction and not in the session, which a pooler such as PgBouncer shares with others. */
const SETTINGS = Object.entries({
  TimeZone: "UTC",
  DateStyle: "ISO, YMD",
  extra_float_digits: "3",
  bytea_output: "hex",
  standard_conforming_strings: "on",
  // The server cannot see that a reader who queues behind DDL keeps its own statement's snapshot, and its locks, open.
  lock_timeout: "30s",
  idle_in_transaction_session_timeout: "0",
}).map(([name, value]) => `SET LOCAL ${name} = '${value}'`);

const CANCEL_REQUEST = 80_877_102;

export const quoteText = (text: string): string =>
  `${text.includes("\\") ? "E" : ""}'${text.replace(/['\\]/g, "$&$&")}'`;

export class PostgresConnection implements Connection {
  isOpen = true;
  private readonly client: Client;
  private readonly address: Address;

  private constructor(client: Client, address: Address) {
    this.client = client;
    this.address = address;
    client.on("error", () => this.close());
  }

  static async open(address: Address): Promise<PostgresConnection> {
    const { default: pg } = await import("pg");
    const { host, port, user, password, path, tls } = address;
    const client = new pg.Client({
      ...{ host, port, user, password, database: path || undefined, ssl: tls ?? false },
      ...{ application_name: "skein", connectionTimeoutMillis: CONNECT_TIMEOUT_MS, keepAlive: true },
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

  async beginReading(snapshot?: string): Promise<void> {
    const imported = snapshot === undefined ? [] : [`SET TRANSACTION SNAPSHOT ${quoteText(snapshot)}`];
    await this.query(["BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY", ...imported, ...SETTINGS].join("; "));
  }

  async beginWriting(): Promise<void> {
    await this.query(["BEGIN", ...SETTINGS].join("; "));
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
    if (this.isOpen) this.client.end().catch(() => undefined);
    this.isOpen = false;
  }
}
