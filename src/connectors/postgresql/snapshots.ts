/**
 * TRUNCATE and the forms of ALTER TABLE that rewrite a table do not keep its rows for older snapshots, which find it
 * empty. So tables are locked first, and the snapshot is taken after that.
 */
import { SkeinError } from "../../types/errors.ts";
import { CHANGED_TABLES, LOCKABLE_TABLES } from "./catalog-queries.ts";
import { LOCK_TIMEOUT_MS, type PostgresConnection, quoteText } from "./connection.ts";

/** Below the server's default `deadlock_timeout`, so that we give way before it aborts a writer. */
const LOCK_ATTEMPT_MS = 400;
/** A reader that waits at all is behind DDL, which in turn waits for the transaction that exported the snapshot. */
const IMPORTER_LOCK_TIMEOUT_MS = 100;

const LOCK_NOT_AVAILABLE = "55P03";
const DEADLOCK_DETECTED = "40P01";

const isLockFailure = (error: unknown): boolean =>
  [LOCK_NOT_AVAILABLE, DEADLOCK_DETECTED].includes(String((error as NodeJS.ErrnoException).code));

/** If one lock is slow to come, all are given up, and the next attempt starts with that one. */
async function beginWithLocks(
  connection: PostgresConnection,
  isolation: "READ COMMITTED" | "REPEATABLE READ",
  statements: readonly string[],
): Promise<void> {
  const deadline = Date.now() + LOCK_TIMEOUT_MS;
  const pending = [...new Set(statements)];
  for (;;) {
    await connection.beginReading(isolation, LOCK_ATTEMPT_MS);
    let taken = 0;
    try {
      for (const statement of pending) {
        await connection.query(statement);
        taken++;
      }
      await connection.query(`SET LOCAL lock_timeout = ${LOCK_TIMEOUT_MS}`);
      return;
    } catch (error) {
      if (!isLockFailure(error) || Date.now() > deadline) throw error;
      await connection.query("ROLLBACK");
      pending.unshift(...pending.splice(taken, 1));
    }
  }
}

/**
 * Each later statement has a snapshot of its own, which is newer than the locks. Planning a query locks the tables,
 * partitions and indexes that it reads, and needs no more rights than running it.
 */
export function beginForQueries(connection: PostgresConnection, queries: readonly string[]): Promise<void> {
  const plans = queries.map((query) => `EXPLAIN ${query}`);
  return beginWithLocks(connection, "READ COMMITTED", plans);
}

/** All later statements have one snapshot. Only LOCK TABLE can come before it; `checkSnapshot` covers the rest. */
export async function beginForTables(connection: PostgresConnection, tables: readonly string[]): Promise<void> {
  const lockable = await connection.query<{ name: string }>(LOCKABLE_TABLES, [tables]);
  const locks = lockable.map(({ name }) => `LOCK TABLE ${name} IN ACCESS SHARE MODE`);
  await beginWithLocks(connection, "REPEATABLE READ", locks);
}

const conflict = (catalog: string, reason: string): SkeinError =>
  new SkeinError("TRANSACTION_CONFLICT", `Catalog '${catalog}': ${reason}`);

/** Call after reading. No lock came in time for a table that a function reads, or a partition that was attached since. */
export async function checkSnapshot(connection: PostgresConnection): Promise<void> {
  const [changed] = await connection.query<{ name: string }>(CHANGED_TABLES);
  if (!changed) return;
  const reason = `${changed.name} was truncated, rewritten or attached while the query ran. Run it again`;
  throw conflict(connection.address.catalog, reason);
}

/** Runs `read` on a snapshot that another connection has exported. */
export async function readOnSnapshot<T>(
  connection: PostgresConnection,
  snapshot: string,
  read: () => Promise<T>,
): Promise<T> {
  try {
    await connection.beginReading("REPEATABLE READ", IMPORTER_LOCK_TIMEOUT_MS);
    await connection.query(`SET TRANSACTION SNAPSHOT ${quoteText(snapshot)}`);
    const result = await read();
    await checkSnapshot(connection);
    return result;
  } catch (error) {
    throw isLockFailure(error)
      ? conflict(connection.address.catalog, "another transaction wants a table's lock")
      : error;
  }
}
