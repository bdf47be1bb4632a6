/** A fragment as the one kernel statement that a task runs. */

import { basename, dirname } from "node:path";
import { withinBudget } from "../config/planning-budget.ts";
import { type FormContext, type Operand, operand } from "../functions/definition.ts";
import { ensureCast, quoteText } from "../functions/representation.ts";
import type { Expression } from "../plan/expression.ts";
import { bigint, call, callWith } from "../plan/expression-builders.ts";
import type { Fragment, FragmentOutput, RowEncoding } from "../plan/fragment.ts";
import { MAX_DICTIONARY_VALUES } from "../plan/fragment.ts";
import type { SortKey } from "../plan/nodes.ts";
import type { TextCell } from "../types/postgres-text.ts";
import { lineOf } from "../types/postgres-text.ts";
import { VARCHAR } from "../types/sql-type.ts";
import type { Environment } from "../types/values.ts";
import { orderBySql } from "./aggregate-sql.ts";
import { clientJsonArray, jsonOrNull } from "./client-encoding.ts";
import { RETURN_STATS } from "./internals.ts";
import type { Kernel } from "./kernel.ts";
import { rowGroupLimit } from "./parquet-writes.ts";
import { type LeafRelations, PlanWriter, readerOf } from "./plan-writer.ts";
import { postgresCell, postgresLine } from "./postgres-encoding.ts";
import { type KernelSelect, selectSql, sqlOf } from "./select-builder.ts";

export interface FragmentInputs {
  readonly fragment: Pick<Fragment, "root" | "columns" | "shared">;
  readonly leaves: LeafRelations;
  readonly environment: Environment;
}

function statement(
  { fragment, leaves, environment }: FragmentInputs,
  finish: (select: KernelSelect, writer: PlanWriter) => string,
): string {
  const writer = new PlanWriter(leaves, environment);
  return withinBudget(() => {
    for (const [id, root] of fragment.shared) writer.share(id, root);
    return writer.selects.statement(finish(writer.writeOpen(fragment.root), writer));
  });
}

const positionalColumns = ({ fragment }: FragmentInputs, select: KernelSelect): string[] =>
  fragment.columns.map((column, index) => `${sqlOf(select, column)} AS f${index}`);

/** A query with the columns `f0`, `f1`, ... */
export function rowsQuery(inputs: FragmentInputs, orderBy: readonly SortKey[] = []): string {
  return statement(inputs, (select, { expressions }) => {
    const tail = orderBySql(orderBy, expressions, readerOf(select));
    return selectSql({ ...select, tail }, positionalColumns(inputs, select));
  });
}

/** The fragment's rows in order, as the select list that `encode` makes of their values. */
function encodedQuery(
  inputs: FragmentInputs,
  orderBy: readonly SortKey[],
  encode: (k: FormContext, values: readonly Operand[]) => string[],
  limit?: number,
): string {
  return statement(inputs, (select, { expressions }) => {
    const values = inputs.fragment.columns.map((column) => operand(sqlOf(select, column), column.type));
    const list = encode(expressions.context(VARCHAR), values);
    const tail = orderBySql(orderBy, expressions, readerOf(select)) + (limit ? ` LIMIT ${limit}` : "");
    return selectSql({ ...select, tail }, list);
  });
}

/** A query with one column: each row as the text that the client gets. */
export function clientQuery(
  inputs: FragmentInputs,
  orderBy: readonly SortKey[],
  encoding: RowEncoding = "trino",
  suffix = "",
): string {
  const encode = encoding === "postgres" ? postgresLine : clientJsonArray;
  const ending = suffix && ` || ${quoteText(suffix)}`;
  return encodedQuery(inputs, orderBy, (k, values) => [encode(k, values) + ending]);
}

/** The same rows, with a column for each value's text. The kernel plans this in half the time. */
export function clientCellsQuery(
  inputs: FragmentInputs,
  orderBy: readonly SortKey[],
  encoding: RowEncoding | undefined,
  limit?: number,
): string {
  const encode = encoding === "postgres" ? postgresCell : jsonOrNull;
  return encodedQuery(
    inputs,
    orderBy,
    (k, values) => values.map((value) => ensureCast(encode(k, value), VARCHAR)),
    limit,
  );
}

/** A row of `clientCellsQuery` as `clientQuery` would give it. */
export const joinCells = (cells: readonly TextCell[], encoding: RowEncoding | undefined): string =>
  encoding === "postgres" ? lineOf(cells) : `[${cells.map((cell) => cell ?? "null")}]`;

/** Writes the rows of `clientQuery` as lines. Neither encoding leaves a line break in a row. */
export const copyClientRows = (query: string, file: string, isOrdered: boolean): string =>
  `COPY (${query}) TO ${quoteText(file)} (FORMAT csv, HEADER false, QUOTE '', ESCAPE '', PRESERVE_ORDER ${isOrdered})`;

/** Longer sort keys are cut. Such a bound still divides the rows, though it no longer equals any. */
const MAX_SAMPLED_BYTES = 200;

/** One row: `rows`, and as `keys` the sort keys of `size` rows at random, in hexadecimal. */
export function sampleQuery(inputs: FragmentInputs, key: Expression, size: number): string {
  const keys = statement(inputs, (select, { expressions }) =>
    selectSql(select, [`${expressions.write(key, readerOf(select))} AS k`]),
  );
  const sample = `list_transform(min_by(k, random(), ${size}), lambda b: left(lower(hex(b)), ${2 * MAX_SAMPLED_BYTES}))`;
  return `SELECT count(*) AS rows, coalesce(${sample}, []) AS keys FROM (${keys})`;
}

/** The options of COPY. A piece is read once and soon, so little is spent on making it small, and nothing on searching. */
export const pieceFormat = (kernel: Kernel, { isCompressed = false, hasDictionaries = false } = {}): string =>
  `FORMAT parquet, COMPRESSION ${isCompressed ? "lz4" : "uncompressed"}, WRITE_BLOOM_FILTER false, ` +
  `DICTIONARY_SIZE_LIMIT ${hasDictionaries ? MAX_DICTIONARY_VALUES : 0}, ${rowGroupLimit(kernel)}, ${RETURN_STATS}`;

/** Writes all rows to one file. */
export const copyToFile = (
  format: string,
  inputs: FragmentInputs,
  file: string,
  orderBy?: readonly SortKey[],
): string => `COPY (${rowsQuery(inputs, orderBy)}) TO ${quoteText(file)} (${format})`;

/**
 * Writes the rows of each partition or range that has any to files whose paths start with `prefix`. A folder for each would
 * cost more than a small file does. Without keys, rows are spread at random.
 */
export function copyToPartitions(
  format: string,
  inputs: FragmentInputs,
  prefix: string,
  { keys, ranges }: FragmentOutput & { readonly kind: "repartition" },
  partitions: number,
): string {
  const piece =
    ranges?.number ??
    call("$partition", keys.length > 0 ? callWith("$slot", keys) : call("$random_slot"), bigint(partitions));
  const query = statement(inputs, (select, { expressions }) => {
    const columns = positionalColumns(inputs, select);
    return selectSql(select, [
      ...(columns.length > 0 ? columns : ["TRUE AS nothing"]),
      `${expressions.write(piece, readerOf(select))} AS piece`,
    ]);
  });
  const names = `HIVE_FILE_PATTERN false, FILENAME_PATTERN ${quoteText(`${basename(prefix)}-{i}`)}, OVERWRITE_OR_IGNORE`;
  return `COPY (${query}) TO ${quoteText(dirname(prefix))} (${format}, PARTITION_BY (piece), ${names})`;
}
