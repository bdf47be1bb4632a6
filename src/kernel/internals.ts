/**
 * Everything that Skein uses of DuckDB which DuckDB does not promise to keep. Each entry has a test in
 * test/kernel/internals.test.ts that fails if an upgrade changes its behaviour.
 *
 * Two more have files of their own: `errors.ts` knows the wording of DuckDB's errors, and `text-column.ts` the memory
 * layout of its strings. Their tests have the same names.
 */
import type { MomentAggregate } from "../functions/definition.ts";
import { packRow } from "../functions/representation.ts";
import type { PlanNode } from "../plan/nodes.ts";
import { present } from "../types/errors.ts";

// The optimizer

/** Skein chooses join order, build sides and where to aggregate. These passes would choose again, from worse estimates. */
export const DISABLED_OPTIMIZERS = "join_order,build_side_probe_side,partial_aggregate_pushdown";

/**
 * Under a small LIMIT, the kernel finds the rows first and fetches their other columns late. That fails on a scan with a
 * filter on a row's place, as for deleted rows or a part of a file.
 */
export const mayFetchLate = (sql: string): boolean => !/\b(file_row_number|file_index)\b/.test(sql);

/** The same value, but the optimizer neither pushes it below a join nor uses its statistics above it. */
export const barrier = (sql: string): string => `__internal_barrier(${sql})`;

/**
 * The same value, of which the kernel knows nothing from a file's footer: no bound or count of NULLs passes through a
 * lambda, and it tries a Bloom filter only on a bare column. Its tests are those of false footers, in test/formats/.
 */
export const withoutStatistics = (sql: string): string => `invoke(lambda stored: stored, ${sql})`;

/** The same rows, but no filter is pushed down into the query: none crosses an OFFSET, even one of 0. */
export const withPushdownFence = (query: string): string => `SELECT * FROM (${query}) OFFSET 0`;

// Joins

/** The keywords for a join type that SQL has no syntax for. The right input is the build side. */
export const joinBy = (type: "right_semi" | "right_anti" | "mark"): string => `JOIN BY (TYPE ${type})`;

/** The column that a mark join adds: TRUE where the left row has a match, and otherwise FALSE or NULL. */
export const MARK_JOIN_COLUMN = "__mark_join_marker";

// Aggregate states. EXPORT_STATE gives the running state of an aggregate call, and is refused under OVER.

const exportAs = (call: string, layout: string): string => `CAST(${call} EXPORT_STATE AS STRUCT(${layout}))`;

interface StateLayout {
  readonly fields: string;
  /** The aggregate's argument types, by which `to_aggregate_state` finds it. */
  readonly argumentTypes: string;
  /** Where each moment is, in the order that `MomentAggregate` gives. */
  readonly paths: readonly string[];
  pack(...moments: string[]): string;
}

const VARIANCE_FIELDS = "count BIGINT, mean DOUBLE, dsquared DOUBLE";

const packVariance = (count: string, mean: string, squares: string): string =>
  `{count: CAST(${count} AS UBIGINT), mean: ${mean}, dsquared: ${squares}}`;

const STATE_LAYOUTS: Readonly<Record<MomentAggregate, StateLayout>> = {
  var_pop: {
    fields: VARIANCE_FIELDS,
    argumentTypes: "['DOUBLE']",
    paths: ["count", "mean", "dsquared"],
    pack: packVariance,
  },
  corr: {
    fields: `cov_pop STRUCT(count BIGINT, meanx DOUBLE, meany DOUBLE, co_moment DOUBLE),
      dev_pop_x STRUCT(${VARIANCE_FIELDS}), dev_pop_y STRUCT(${VARIANCE_FIELDS})`,
    argumentTypes: "['DOUBLE', 'DOUBLE']",
    paths: [
      "cov_pop.count",
      "dev_pop_y.mean",
      "dev_pop_x.mean",
      "dev_pop_y.dsquared",
      "dev_pop_x.dsquared",
      "cov_pop.co_moment",
    ],
    pack: (count, meanY, meanX, yy, xx, xy) =>
      `{cov_pop: {count: CAST(${count} AS UBIGINT), meanx: ${meanX}, meany: ${meanY}, co_moment: ${xy}},
        dev_pop_x: ${packVariance(count, meanX, xx)}, dev_pop_y: ${packVariance(count, meanY, yy)}}`,
  },
};

/** Writes a call of a kernel aggregate, with whatever FILTER or DISTINCT the caller has. */
type WriteCall = (name: string, ...args: string[]) => string;

const momentsOf = (state: string, { paths }: StateLayout): string[] => paths.map((path) => `(${state}).${path}`);

/** The moments that the aggregate keeps as its state. */
export function exportState(writeCall: WriteCall, name: MomentAggregate, args: readonly string[]): string[] {
  const layout = STATE_LAYOUTS[name];
  return momentsOf(exportAs(writeCall(name, ...args), layout.fields), layout);
}

/** Merges rows of those moments: `to_aggregate_state` makes each a state again, and `combine_aggr` combines them. */
export function combineStates(writeCall: WriteCall, name: MomentAggregate, moments: readonly string[]): string[] {
  const layout = STATE_LAYOUTS[name];
  const state = `to_aggregate_state(${layout.pack(...moments)}, '${name}', ${layout.argumentTypes})`;
  return momentsOf(`CAST(${writeCall("combine_aggr", state)} AS STRUCT(${layout.fields}))`, layout);
}

const DIGEST_FIELDS = "count BIGINT, min DOUBLE, max DOUBLE, centroids STRUCT(mean DOUBLE, weight DOUBLE)[]";

/** The state of `approx_quantile` is a t-digest. This gives its centroids, as a list of rows of mean and weight. */
export function exportDigest(writeCall: WriteCall, value: string, variable: string): string {
  const digest = exportAs(writeCall("approx_quantile", value, "0.5"), DIGEST_FIELDS);
  const centroid = packRow([`${variable}.mean`, `${variable}.weight`]);
  return `list_transform((${digest}).centroids, lambda ${variable}: ${centroid})`;
}

/**
 * The state of `approx_count_distinct` is a HyperLogLog sketch. This gives its registers, as a byte each in hexadecimal.
 * The warehouse stores them and merges them with later ones, so their number and their hash must stay the same.
 */
export function exportSketch(value: string): string {
  const state = exportAs(`approx_count_distinct(${value})`, '"precision" UTINYINT, registers UTINYINT[]');
  const digits = `list_transform(struct_extract(${state}, 'registers'), lambda r: lpad(hex(r), 2, '0'))`;
  return `list_aggregate(${digits}, 'string_agg', '')`;
}

// COPY's statistics

/** An option of COPY to Parquet, with which it returns a row for each file. `readWrittenFile` reads that row. */
export const RETURN_STATS = "RETURN_STATS true";

export interface WrittenColumn {
  /** In the file. */
  readonly bytes: number;
  /** Absent for a column that is stored as a struct, list or map. */
  readonly nulls?: number;
  /** The least and greatest value as DuckDB prints them. Absent if either was truncated, or the column has a NaN. */
  readonly bounds: readonly [min: string, max: string] | undefined;
}

export interface WrittenFile {
  readonly path: string;
  readonly rows: number;
  readonly bytes: number;
  /** The values of the PARTITION_BY columns, by name. */
  readonly partitionKeys: ReadonlyMap<string, string>;
  /** With `field`, that field of a struct. */
  column(name: string, field?: string): WrittenColumn;
}

/** A MAP, as the driver gives it. */
type Entries<V> = readonly { readonly key: string; readonly value: V }[] | null | undefined;

const toMap = <V>(entries: Entries<V>): Map<string, V> => new Map(entries?.map(({ key, value }) => [key, value]));

function exactBoundsOf(figures: ReadonlyMap<string, string>): WrittenColumn["bounds"] {
  const min = figures.get("min");
  const max = figures.get("max");
  const isExact = figures.get("min_is_exact") === "true" && figures.get("max_is_exact") === "true";
  return min !== undefined && max !== undefined && isExact && figures.get("has_nan") !== "true"
    ? [min, max]
    : undefined;
}

export function readWrittenFile(row: Readonly<Record<string, unknown>>): WrittenFile {
  const statistics = toMap(row.column_statistics as Entries<Entries<string>>);
  const bytesOf = (figures: Entries<string>): number => Number(toMap(figures).get("column_size_bytes") ?? 0);
  return {
    path: String(row.filename),
    rows: Number(row.count),
    bytes: Number(row.file_size_bytes),
    partitionKeys: toMap(row.partition_keys as Entries<string>),
    column(name, field) {
      const own = toMap(statistics.get(field === undefined ? `"${name}"` : `"${name}"."${field}"`));
      const size = own.get("column_size_bytes");
      if (size !== undefined)
        return { bytes: Number(size), nulls: Number(present(own.get("null_count"))), bounds: exactBoundsOf(own) };
      // The entry of a nested column has no size. Each of its leaves has an entry that does.
      const leaves = [...statistics].filter(([path]) => path.startsWith(`"${name}".`));
      return { bytes: leaves.reduce((sum, [, leaf]) => sum + bytesOf(leaf), 0), bounds: undefined };
    },
  };
}

// The profile

/** An operator in the JSON that `enable_profiling` writes. */
interface ProfileNode {
  readonly type: string;
  readonly timing: number;
  readonly intermediate_rows: number;
  readonly intermediate_size_bytes: number;
  readonly extra_info: Readonly<Record<string, unknown>>;
  readonly children?: readonly ProfileNode[];
}

export interface ProfiledOperator {
  /** The kind of plan node that it runs, if it is more than a scan or projection. */
  readonly kind: PlanNode["kind"] | undefined;
  /** Its own, summed over threads. */
  readonly seconds: number;
  readonly rows: number;
  readonly bytes: number;
  readonly children: readonly ProfiledOperator[];
}

export interface Profile {
  readonly root: ProfiledOperator | undefined;
  /** The materialized WITH queries, by name. */
  readonly ctes: ReadonlyMap<string, ProfiledOperator>;
}

const OPERATOR_TYPES: readonly (readonly [PlanNode["kind"], RegExp])[] = [
  ["join", /JOIN|CROSS_PRODUCT/],
  ["aggregate", /GROUP_BY|AGGREGATE/],
  ["window", /WINDOW/],
  ["limit", /TOP_N|LIMIT/],
  ["union", /UNION/],
  ["recursion", /^RECURSIVE_CTE$/],
  ["unnest", /UNNEST/],
  ["filter", /^FILTER$/],
];

/** The name of the key in a join with deleted positions, by which a profile shows that join. */
export const DELETED_KEY = "skein_deleted_key";

function toOperator(node: ProfileNode): ProfiledOperator {
  const children = (node.children ?? []).map(toOperator);
  // DuckDB counts nothing for a union, through which the rows of its branches only pass.
  const isUnion = node.type === "UNION";
  // The join that drops a file's deleted rows is part of its scan.
  const dropsDeleted = String(node.extra_info.Conditions).includes(DELETED_KEY);
  return {
    kind: dropsDeleted ? undefined : OPERATOR_TYPES.find(([, pattern]) => pattern.test(node.type))?.[0],
    seconds: node.timing,
    rows: isUnion ? children.reduce((sum, { rows }) => sum + rows, 0) : node.intermediate_rows,
    bytes: isUnion ? children.reduce((sum, { bytes }) => sum + bytes, 0) : node.intermediate_size_bytes,
    children,
  };
}

/** The query's own operators lie below a result collector, any COPY, and one operator for each WITH query. */
export function readProfile(json: string): Profile {
  const ctes = new Map<string, ProfiledOperator>();
  const [collector] = (JSON.parse(json) as { operator?: ProfileNode[] }).operator ?? [];
  let node = collector?.children?.[0];
  while (node && /COPY|^EXECUTE$|^CTE$/.test(node.type)) {
    const { children = [], extra_info: info } = node;
    const name = info["CTE Name"];
    if (typeof name === "string") ctes.set(name, toOperator(present(children[0])));
    node = children.at(-1);
  }
  return { root: node && toOperator(node), ctes };
}

// Memory

/** DuckDB counts under this tag what it can neither spill nor evict, such as the lists that aggregates collect. */
export const UNSPILLABLE_BYTES_QUERY =
  "SELECT memory_usage_bytes AS bytes FROM duckdb_memory() WHERE tag = 'ALLOCATOR'";

// Errors

/**
 * A NULL of any type that fails with `text` in its message, in a way that TRY catches. `error()` counts as volatile,
 * which TRY refuses, so this is a failing cast. As a lambda's argument it is not evaluated while planning.
 */
export const catchableError = (text: string, variable: string): string =>
  `invoke(lambda ${variable}: NULL, CAST(${text} AS BOOLEAN))`;
