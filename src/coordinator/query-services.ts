/** The coordinator's side of `statements/services.ts`, for one query. */

import type { Backpressure } from "../exchange/backpressure.ts";
import { rowsIn } from "../exchange/row-batches.ts";
import type { RowSink } from "../execution/task-outputs.ts";
import type { ObservedSizes } from "../optimizer/learning/observed-sizes.ts";
import type { RowEncoding } from "../plan/fragment.ts";
import type { Admission } from "../scheduler/admission.ts";
import type { ExecutionHost } from "../scheduler/execution.ts";
import { executeWithRetries } from "../scheduler/retry.ts";
import type { Executor, Reply, TransactionControl } from "../statements/services.ts";
import { present } from "../types/errors.ts";
import type { Json } from "../types/json.ts";
import { lineOf, type TextCell } from "../types/postgres-text.ts";
import { MAX_TASK_RECORDS } from "../types/query-records.ts";
import type { Compactor } from "./compactor.ts";
import type { Query } from "./query.ts";
import type { Transactions } from "./transactions.ts";

export interface Scheduling extends ExecutionHost {
  readonly admission: Admission;
  readonly backpressure: Backpressure;
  readonly observedSizes?: ObservedSizes;
  /** Scales each estimate at random; tests use it to reach plans that true statistics would not choose. */
  readonly distortion?: () => number;
}

export function createExecutor(
  scheduling: Scheduling,
  query: Query,
  partitions: number,
  encoding: RowEncoding,
): Executor {
  const { nodes, admission, backpressure, distortion, observedSizes } = scheduling;
  return {
    cluster() {
      const { active, id } = nodes;
      return { isLocal: partitions === 1 && active.length === 1 && active[0]?.id === id, distortion, observedSizes };
    },
    execute({ plan, context, destination, isProfiled }) {
      const hasBegun = query.state !== "PLANNING";
      const planned = Date.now();
      if (!hasBegun) {
        query.state = "QUEUED";
        query.planningMs = planned - present(query.startedAt);
      }
      return admission.runWhenAdmitted(plan, hasBegun, context.signal, (slot) => {
        query.queuedMs += Date.now() - planned;
        query.state = "RUNNING";
        const sink: RowSink | undefined =
          destination === "client"
            ? (rows) => backpressure.emit(query, rows, slot)
            : destination && (async (rows) => destination(rowsIn(rows)));
        return executeWithRetries(scheduling, {
          plan,
          records: query,
          context,
          sink,
          encoding: destination === "client" ? encoding : undefined,
          profiles: isProfiled,
        });
      });
    },
    hasOnlyFinishedTasks: () =>
      query.tasks.length < MAX_TASK_RECORDS && query.tasks.every(({ state }) => state === "FINISHED"),
    totals: () => ({
      elapsedMs: Date.now() - query.createdAt,
      planningMs: query.planningMs,
      exchangedBytes: query.exchangedBytes,
    }),
  };
}

function cellOf(value: Json): TextCell {
  if (typeof value === "boolean") return value ? "t" : "f";
  // The only arrays that are known beforehand hold numbers, which need no quotes.
  if (Array.isArray(value)) return `{${value.join(",")}}`;
  return value === null ? null : String(value);
}

export const createReply = (query: Query, encoding: RowEncoding): Reply => ({
  setColumns(columns) {
    query.columns = columns;
  },
  addRows(rows) {
    query.output.add(rows.map((row) => (encoding === "trino" ? JSON.stringify(row) : lineOf(row.map(cellOf)))));
  },
  setUpdate(type, count) {
    query.updateType = type;
    query.updateCount = count;
  },
  holdRows: () => query.output.hold(),
  setReturned(type, count) {
    query.returnedBy = type;
    query.updateCount = count;
  },
  changeSession(changes) {
    query.changes = changes;
  },
  notify(message, severity = "NOTICE") {
    if (!query.notices.some((notice) => notice.message === message)) query.notices.push({ severity, message });
  },
  setActivity(activity) {
    query.activity = activity;
  },
});

export const createTransactionControl = (
  transactions: Transactions,
  compactor: Compactor,
  query: Query,
): TransactionControl => ({
  start: (readOnly) => transactions.start(query.session, readOnly),
  requireUsable: () => transactions.requireUsable(query.session),
  admitWrite: (catalog, isTemporary) => transactions.admitWrite(query, catalog, isTemporary),
  noteWritten: (table) => transactions.noteWritten(query.session, table),
  compactLater: (table) => compactor.schedule(table, query.session),
  commit: () => transactions.commit(query),
  rollBack: () => transactions.rollBack(query),
  savepoint: (name) => transactions.savepoint(query, name),
  release: (name) => transactions.release(query, name),
  rollbackTo: (name) => transactions.rollBackTo(query, name),
});
