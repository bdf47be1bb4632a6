import { once } from "node:events";
import type { StatementContext } from "../../spi/connector.ts";
import { present } from "../../types/errors.ts";
import type { Address } from "../remote/address.ts";
import { Connections } from "../remote/connections.ts";
import { serverError } from "../remote/errors.ts";
import { PostgresConnection } from "./connection.ts";

export interface Snapshot {
  readonly id: string;
  /** Runs in the transaction that holds the snapshot, which keeps the locks that the query takes. */
  query<Row extends object>(sql: string, values?: readonly unknown[]): Promise<Row[]>;
}

/** The coordinator holds one transaction open for each statement. Every worker's connections read its snapshot. */
export class Snapshots {
  private readonly held = new WeakMap<AbortSignal, Promise<Snapshot>>();
  private readonly connections: Connections<PostgresConnection>;
  private readonly address: Address;

  constructor(address: Address) {
    this.address = address;
    this.connections = new Connections(address, Infinity, PostgresConnection.open);
  }

  of({ signal }: StatementContext): Promise<Snapshot> {
    const snapshot =
      this.held.get(signal) ??
      new Promise<Snapshot>((resolve, reject) => void this.hold(signal, resolve).catch(reject));
    this.held.set(signal, snapshot);
    return snapshot;
  }

  close(): Promise<void> {
    return this.connections.close();
  }

  private hold(statement: AbortSignal, give: (snapshot: Snapshot) => void): Promise<void> {
    // Every statement's signal aborts in the end. Only if that interrupts a query is there anything to cancel.
    const interruption = new AbortController();
    let [pending, last] = [1, Promise.resolve<unknown>(undefined)];
    statement.throwIfAborted();
    const ended = once(statement, "abort").then(() => pending > 0 && interruption.abort(statement.reason));
    return this.connections.use(interruption.signal, async (connection) => {
      await connection.beginReading();
      const [exported] = await connection.query<{ id: string }>("SELECT pg_export_snapshot() AS id");
      pending--;
      const query = <Row extends object>(sql: string, values?: readonly unknown[]): Promise<Row[]> => {
        statement.throwIfAborted();
        pending++;
        const rows = last.then(() => connection.query<Row>(sql, values)).finally(() => pending--);
        last = rows;
        return rows.catch((error) => Promise.reject(serverError(this.address, error)));
      };
      give({ id: present(exported).id, query });
      await ended;
      await connection.query("ROLLBACK");
    });
  }
}
