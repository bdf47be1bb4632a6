import { once } from "node:events";
import { connect, type Socket } from "node:net";
import type { Connection as Driver } from "mysql2";
import { type Address, CONNECT_TIMEOUT_MS } from "../remote/address.ts";
import type { Connection } from "../remote/connections.ts";

/** The server sorts and groups by only this many bytes of a value. */
export const MAX_SORT_BYTES = 2048;

/** Nothing is left to the server's defaults, some of which would change answers or cut them short. */
const SESSION = `SET NAMES utf8mb4, time_zone = '+00:00', sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION',
  max_sort_length = ${MAX_SORT_BYTES}, sql_select_limit = 18446744073709551615, sql_auto_is_null = 0, autocommit = 1,
  lock_wait_timeout = 30`;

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

  static async open(address: Address): Promise<MysqlConnection> {
    const { createConnection } = await import("mysql2");
    const { host, port, user, password, tls, allowPublicKeyRetrieval } = address;
    const socket = connect({ host, port, noDelay: true, keepAlive: true });
    const driver = createConnection({
      ...{ stream: socket, host, port, user, password, allowPublicKeyRetrieval, connectTimeout: CONNECT_TIMEOUT_MS },
      ssl: tls && { ...tls, verifyIdentity: tls.rejectUnauthorized },
      // A server must not be able to ask for this machine's files.
      flags: ["-LOCAL_FILES"],
      supportBigNumbers: true,
      bigNumberStrings: true,
    });
    const connection = new MysqlConnection(driver, socket, address);
    try {
      await once(driver, "connect");
      await connection.query(SESSION);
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
    let [batch, bytes]: [(Buffer | null)[][], number] = [[], 0];
    try {
      for await (const row of rows as AsyncIterable<(Buffer | null)[]>) {
        batch.push(row);
        for (const value of row) bytes += 16 + (value?.length ?? 0);
        if (bytes < BATCH_BYTES) continue;
        yield batch;
        [batch, bytes] = [[], 0];
      }
      yield batch;
    } finally {
      this.socket.off("close", fail);
    }
  }

  async cancel(): Promise<void> {
    const other = await MysqlConnection.open(this.address);
    await other.query(`KILL ${this.driver.threadId}`).finally(() => other.close());
  }

  close(): void {
    this.socket.destroy();
  }
}
