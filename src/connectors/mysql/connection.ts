import { once } from "node:events";
import { connect, type Socket } from "node:net";
import type { Connection as Driver } from "mysql2";
import { type Address, CONNECT_TIMEOUT_MS } from "../remote/address.ts";
import type { Connection } from "../remote/connections.ts";
import { explainRefusal } from "./temporal.ts";

/** The server sorts and groups by only this many bytes of a value. */
export const MAX_SORT_BYTES = 2048;

/** Nothing is left to the server's defaults, some of which would change answers or cut them short. */
const SESSION = `SET NAMES utf8mb4, time_zone = '+00:00', sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION',
  max_sort_length = ${MAX_SORT_BYTES}, sql_select_limit = 18446744073709551615, sql_auto_is_null = 0, autocommit = 1,
  lock_wait_timeout = 30`;

const TLS_FAILURES = ["HANDSHAKE_NO_SSL_SUPPORT", "HANDSHAKE_SSL_ERROR"];

const BATCH_BYTES = 2 ** 18;

export const quoteName = (name: string): string => `\`${name.replaceAll("`", "``")}\``;

export class MysqlConnection implements Connection {
  private readonly driver: Driver;
  private readonly socket: Socket;
  private readonly address: Address;

  private constructor(driver: Driver, socket: Socket, address: Address) {
    this.driver = driver;
    this.socket = socket;
    this.address = address;
    driver.on("error", () => this.close());
  }

  static open(address: Address): Promise<MysqlConnection> {
    return MysqlConnection.connect(address).catch((error: NodeJS.ErrnoException) => {
      if (!address.fallback || !TLS_FAILURES.includes(String(error.code))) throw error;
      return MysqlConnection.connect({ ...address, ...address.fallback });
    });
  }

  private static async connect(address: Address): Promise<MysqlConnection> {
    const { createConnection } = await import("mysql2");
    const { host, port, user, password, tls, allowPublicKeyRetrieval } = address;
    const socket = connect({ host, port, noDelay: true, keepAlive: true });
    // The driver tells Node no host for an IP address. Node then checks the certificate against this, or "localhost".
    Object.assign(socket, { _host: host });
    const driver = createConnection({
      stream: socket,
      host,
      port,
      user,
      password,
      allowPublicKeyRetrieval,
      connectTimeout: CONNECT_TIMEOUT_MS,
      ssl: tls && {
        ca: tls.ca,
        rejectUnauthorized: tls.rejectUnauthorized,
        verifyIdentity: tls.rejectUnauthorized && !tls.checkServerIdentity,
      },
      // A server must not be able to ask for this machine's files.
      flags: ["-LOCAL_FILES"],
      supportBigNumbers: true,
      bigNumberStrings: true,
    });
    const connection = new MysqlConnection(driver, socket, address);
    try {
      await once(driver, "connect");
      await connection.query(SESSION);
      await connection.query("SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ");
      return connection;
    } catch (error) {
      connection.close();
      if ((error as NodeJS.ErrnoException).code !== "PUBLIC_KEY_RETRIEVAL_NOT_ALLOWED") throw error;
      throw new Error("the login needs sslMode=REQUIRED, or else allowPublicKeyRetrieval=true, in connection-url");
    }
  }

  get isOpen(): boolean {
    return !this.socket.destroyed;
  }

  async query<Row>(sql: string, values?: readonly string[]): Promise<Row[]> {
    const [rows] = await this.driver.promise().query(sql, values && [...values]);
    return rows as Row[];
  }

  /** The rows' values as the server's text, as fast as they are taken. */
  async *batches(sql: string): AsyncGenerator<(Buffer | null)[][]> {
    const rows = this.driver.query({ sql, rowsAsArray: true, typeCast: false }).stream({ highWaterMark: 256 });
    // The driver tells only the connection when that is lost in the middle of a result.
    const fail = (): void => void rows.destroy(new Error("The connection was lost"));
    this.socket.once("close", fail);
    let batch: (Buffer | null)[][] = [];
    let bytes = 0;
    try {
      for await (const row of rows as AsyncIterable<(Buffer | null)[]>) {
        batch.push(row);
        for (const value of row) bytes += 16 + (value?.length ?? 0);
        if (bytes < BATCH_BYTES) continue;
        yield batch;
        batch = [];
        bytes = 0;
      }
      yield batch;
    } catch (error) {
      throw explainRefusal(this.address.catalog, error);
    } finally {
      this.socket.off("close", fail);
    }
  }

  async cancel(): Promise<void> {
    const other = await MysqlConnection.open(this.address);
    try {
      await other.query(`KILL ${this.driver.threadId}`);
    } catch (error) {
      // The server has noticed by itself that the connection was closed.
      if ((error as NodeJS.ErrnoException).code !== "ER_NO_SUCH_THREAD") throw error;
    } finally {
      other.close();
    }
  }

  close(): void {
    this.socket.destroy();
  }
}
