import { reportFailure } from "../../config/background-failures.ts";
import type { SqlDatabase } from "../../kernel/database-file.ts";
import { SkeinError } from "../../types/errors.ts";

/** The server ends the transaction of a coordinator that is frozen or cut off, so that others get its lock. */
const IDLE_LIMIT = "SET LOCAL idle_in_transaction_session_timeout = '15s'";
const ANSWER_TIMEOUT_MS = 60_000;

export interface MetadataConnection {
  readonly isOpen: boolean;
  query(sql: string, parameters?: readonly unknown[]): Promise<Record<string, unknown>[]>;
  close(): void;
}

/** The PostgreSQL server that holds a shared warehouse's metadata. */
export interface MetadataServer {
  readonly host: string;
  readonly port: number;
  connect(): Promise<MetadataConnection>;
}

/** One connection to the metadata's PostgreSQL, which is made again after it breaks. Calls come one at a time. */
export class PostgresDatabase implements SqlDatabase {
  /** How many connections it has made. */
  connections = 0;
  private readonly server: MetadataServer;
  private connection: MetadataConnection | undefined;
  private isInTransaction = false;

  constructor(server: MetadataServer) {
    this.server = server;
  }

  /** For messages. */
  get description(): string {
    return `its metadata at ${this.server.host}:${this.server.port}`;
  }

  /** Connects again if the connection has broken. */
  async connect(): Promise<void> {
    if (!this.connection?.isOpen) await this.query("SELECT 1");
  }

  async query(sql: string, parameters?: readonly unknown[]): Promise<Record<string, unknown>[]> {
    const timer = setTimeout(() => this.connection?.close(), ANSWER_TIMEOUT_MS);
    try {
      // What is left of a transaction must not run on a new connection.
      if (!this.connection || !(this.connection.isOpen || this.isInTransaction)) {
        this.connection = await this.server.connect();
        this.connections++;
      }
      return await this.connection.query(sql, parameters);
    } catch (error) {
      this.connection?.close();
      const { message, code } = error as NodeJS.ErrnoException;
      const { host, port } = this.server;
      throw new SkeinError("STORAGE_ERROR", `The warehouse's metadata at ${host}:${port}: ${message || code}`);
    } finally {
      clearTimeout(timer);
    }
  }

  async transaction<T>(isolation: "READ COMMITTED" | "REPEATABLE READ", work: () => Promise<T>): Promise<T> {
    await this.query(`BEGIN ISOLATION LEVEL ${isolation}; ${IDLE_LIMIT}`);
    this.isInTransaction = true;
    try {
      const result = await work().catch(async (error) => {
        await this.query("ROLLBACK").catch(reportFailure("rolling back a commit"));
        throw error;
      });
      await this.query("COMMIT").catch(({ reason }: SkeinError) => {
        throw new SkeinError("STORAGE_ERROR", `${reason}. Whether the commit took effect is unknown`);
      });
      return result;
    } finally {
      this.isInTransaction = false;
    }
  }

  async close(): Promise<void> {
    this.connection?.close();
  }
}
