/** Runs a task's one kernel statement, in the form that its fragment's output asks for. */

import { rm, stat } from "node:fs/promises";
import { unlessAborted } from "../config/abort.ts";
import { outputKey } from "../exchange/output-store.ts";
import { describeOutput, type PieceFile } from "../exchange/pieces.ts";
import type { RowBatch } from "../exchange/row-batches.ts";
import type { Spool } from "../exchange/spool.ts";
import type { Kernel, RunOptions } from "../kernel/kernel.ts";
import { writePartitions } from "../kernel/parquet-writes.ts";
import type { FragmentInputs } from "../kernel/task-sql.ts";
import {
  clientCellsQuery,
  clientQuery,
  copyClientRows,
  copyToFile,
  copyToPartitions,
  joinCells,
  pieceFormat,
  rowsQuery,
  sampleQuery,
} from "../kernel/task-sql.ts";
import { writtenFile } from "../kernel/written-files.ts";
import { rowBounds } from "../plan/cardinality.ts";
import { mergeOutcomes, ROW_SUFFIXES } from "../plan/fragment.ts";
import type { SortKey } from "../plan/nodes.ts";
import type { Catalogs } from "../spi/catalog.ts";
import type { StatementContext } from "../spi/connector.ts";
import { present } from "../types/errors.ts";
import type { Task, TaskResult } from "../wire/tasks.ts";

/** Takes a result's encoded rows, and resolves when there is room for more. */
export type RowSink = (rows: RowBatch) => Promise<void>;

export interface TaskRun {
  readonly kernel: Kernel;
  readonly catalogs: Catalogs;
  readonly spool: Spool;
  readonly inputs: FragmentInputs;
  readonly context: StatementContext;
  readonly options: RunOptions;
}

/** A result of up to this many rows is computed whole, which spares the kernel more than JavaScript takes to encode it. */
const MAX_WHOLE_ROWS = 2048;

/** Undefined if the result may have too many rows, or has turned out to. */
async function wholeRows(
  { fragment, encoding }: Task,
  { kernel, inputs, options }: TaskRun,
  orderBy: readonly SortKey[],
): Promise<string[] | undefined> {
  const isBounded = rowBounds(fragment.root).max <= MAX_WHOLE_ROWS;
  // A profile would show a limit that the plan does not have.
  const isTried = isBounded || (fragment.isLookup && !options.profileFile);
  if (!isTried || fragment.columns.length === 0) return undefined;
  const limit = isBounded ? undefined : MAX_WHOLE_ROWS + 1;
  const rows = await kernel.texts(clientCellsQuery(inputs, orderBy, encoding, limit), options);
  return rows.length > MAX_WHOLE_ROWS ? undefined : rows.map((cells) => joinCells(cells, encoding));
}

async function sendRows(task: Task, run: TaskRun, orderBy: readonly SortKey[], sink: RowSink): Promise<TaskResult> {
  const { kernel, inputs, options, context } = run;
  const whole = await wholeRows(task, run, orderBy);
  const batches = whole
    ? [whole].filter(({ length }) => length > 0)
    : kernel.stream(clientQuery(inputs, orderBy, task.encoding), { ...options, isSorted: orderBy.length > 0 });
  let rows = 0;
  for await (const batch of batches) {
    rows += batch.length;
    await unlessAborted(sink(batch), context.signal);
  }
  return { rows, bytes: 0 };
}

async function publish(
  task: Task,
  { spool, context }: TaskRun,
  pieces: readonly PieceFile[],
  partitions?: number,
): Promise<TaskResult> {
  const { execution, name } = task;
  const result = describeOutput(task, pieces, partitions);
  // The coordinator keeps those, and hands them to their readers.
  if (result.inline) return result;
  spool.publish(execution, name, pieces);
  if (!task.stores) return result;
  const packed = spool.pathOf(execution, `${name}.packed`);
  await present(spool.store).upload(outputKey(execution, name), pieces, packed, context.signal);
  return { ...result, isStored: true };
}

async function writeResult(task: Task, run: TaskRun, orderBy: readonly SortKey[]): Promise<TaskResult> {
  const { kernel, inputs, options, spool } = run;
  const { encoding = "trino" } = task;
  const sql = clientQuery(inputs, orderBy, encoding, ROW_SUFFIXES[encoding]);
  const path = spool.pathOf(task.execution, `${task.name}.rows`);
  const [written] = await kernel.run(copyClientRows(sql, path, orderBy.length > 0), options);
  const rows = Number(present(written).Count);
  const pieces = rows === 0 ? [] : [{ path, partition: task.partition, rows, bytes: (await stat(path)).size }];
  const result = await publish(task, run, pieces);
  // Nobody will fetch or discard it, and a long result has many such.
  if (result.inline) await rm(path, { force: true });
  return result;
}

async function writePieces(task: Task, run: TaskRun): Promise<TaskResult> {
  const { kernel, spool, inputs, options } = run;
  const { output, columns, rowBytes, hasDictionaries } = task.fragment;
  const place = spool.pathOf(task.execution, task.name);
  const isRepartition = output.kind === "repartition";
  const partitions = (isRepartition ? output.ranges?.count : undefined) ?? task.partitions;
  const isCompressed =
    task.compression === "automatic" ? spool.link.isSlowFor(kernel.threads) : task.compression === "lz4";
  const format = pieceFormat(kernel, { isCompressed, hasDictionaries });
  const written = isRepartition
    ? await writePartitions(
        kernel,
        { sql: copyToPartitions(format, inputs, place, output, partitions), partitions, rowBytes },
        options,
      )
    : await kernel.run(
        copyToFile(format, inputs, `${place}.parquet`, output.kind === "spool" ? output.orderBy : undefined),
        options,
      );
  const types = columns.map(({ type }) => type);
  const files = written
    .map((row) => writtenFile(row, types, !isCompressed && !hasDictionaries))
    .filter(({ rows }) => rows > 0);
  const pieces = files.map(({ path, rows, bytes, piece }) => ({
    path,
    rows,
    bytes,
    partition: piece ?? task.partition,
  }));
  return {
    ...(await publish(task, run, pieces, isRepartition ? partitions : undefined)),
    columns:
      files.length === 0
        ? undefined
        : mergeOutcomes(
            files.map((file) => file.columns),
            types,
          ),
  };
}

/** With a sink, a result's rows go straight to it. */
export async function produceOutput(task: Task, run: TaskRun, sink: RowSink | undefined): Promise<TaskResult> {
  const { kernel, catalogs, inputs, context, options } = run;
  const { output, columns, rowBytes } = task.fragment;
  switch (output.kind) {
    case "client":
      return sink ? sendRows(task, run, output.orderBy, sink) : writeResult(task, run, output.orderBy);
    case "sample": {
      const [row] = await kernel.run(sampleQuery(inputs, output.key, output.size), options);
      return { rows: Number(present(row).rows), bytes: 0, sample: present(row).keys as string[] };
    }
    case "write": {
      const { catalog, handle } = output.target;
      const request = {
        handle,
        rows: rowsQuery(inputs, output.orderBy),
        types: columns.map(({ type }) => type),
        rowBytes,
        partition: task.partition,
      };
      return { ...(await present(catalogs.get(catalog)?.sink).write(context, request)), bytes: 0 };
    }
    default:
      return writePieces(task, run);
  }
}
