/** Which statistics and Bloom filters of a Parquet file can be relied on. */
import type { SchemaNode } from "./schema.ts";

export interface ParquetWriter {
  /** The footer's `created_by`. */
  readonly createdBy: string;
  /** Without them, the format does not say in which order bounds were found. */
  readonly hasColumnOrders: boolean;
}

/** What a footer says of one leaf in one row group. Bounds are as the kernel prints them, which it does not for NaN. */
export interface LeafStatistics {
  readonly min: string | null;
  readonly max: string | null;
  /** Whether a bound is from the deprecated fields, for which everything was compared as signed. */
  readonly isDeprecated: boolean;
  readonly hasBloomFilter: boolean;
}

/** How much of a leaf's statistics is right. */
export type Reliability = "all" | "counts" | "none";

const NUMBER = /^(U?(TINYINT|SMALLINT|INTEGER|BIGINT)|FLOAT|DOUBLE|DECIMAL.*)$/;

/** Whether the file is by this library, in a release before `major.minor` or an unknown one. */
function isOlder(createdBy: string, library: string, major: number, minor = 0): boolean {
  if (createdBy.split(" ", 1)[0] !== library) return false;
  const [, first = 0, second = 0] = /version (\d+)\.(\d+)/.exec(createdBy)?.map(Number) ?? [];
  return first < major || (first === major && second < minor);
}

/** Arrow's writer was named parquet-cpp until its release 4. */
const isOldArrow = (createdBy: string, major: number): boolean =>
  isOlder(createdBy, "parquet-cpp", Infinity) || isOlder(createdBy, "parquet-cpp-arrow", major);

function writerReliability(
  { type, physicalType, precision }: SchemaNode,
  { createdBy, hasColumnOrders }: ParquetWriter,
): Reliability {
  const isBytes = physicalType?.endsWith("BYTE_ARRAY");
  // These got the bounds and the NULLs of dictionary arrays wrong: ARROW-12513, and Arrow's issues 15042 and 34106.
  if (physicalType === "BYTE_ARRAY" && (isOldArrow(createdBy, 12) || createdBy.startsWith("Arrow2"))) return "none";
  // The format gives INT96 no order.
  if (physicalType === "INT96") return "counts";
  if (!isBytes && !/^U(TINY|SMALL|BIG)?INT/.test(type)) return "all";
  // Trino finds its bounds with parquet-mr's code, but for years stated no order.
  if (createdBy.startsWith("parquet-mr-trino")) return "all";
  if (!hasColumnOrders || isOlder(createdBy, "parquet-mr", 1, 10)) return "counts";
  // Many writers have compared a decimal's bytes as text, which puts negative numbers last.
  return precision === null || /^(parquet-mr|parquet-cpp-arrow|DuckDB)/.test(createdBy) ? "all" : "counts";
}

function isReversed(min: string, max: string, type: string): boolean {
  if (NUMBER.test(type)) return Number(min) > Number(max);
  return type === "VARCHAR" && Buffer.compare(Buffer.from(min), Buffer.from(max)) > 0;
}

/** Whether the deprecated fields are right. Their writers let a NaN hide the other values of its page. */
const isSignedInteger = ({ type, physicalType }: SchemaNode): boolean =>
  /^(BOOLEAN|INT32|INT64)$/.test(physicalType ?? "") && !type.startsWith("U");

export function reliabilityOf(leaf: SchemaNode, writer: ParquetWriter): (statistics: LeafStatistics) => Reliability {
  const ofWriter = writerReliability(leaf, writer);
  const isFloating = leaf.type === "FLOAT" || leaf.type === "DOUBLE";
  const allowsDeprecated = isSignedInteger(leaf);
  return ({ min, max, isDeprecated, hasBloomFilter }) => {
    if (ofWriter === "none") return "none";
    // The kernel looks for the hash of the value as a 32-bit float.
    if (leaf.isFloat16 && hasBloomFilter) return "counts";
    if (min === null && max === null) return "all";
    if (isDeprecated && !allowsDeprecated) return "counts";
    if (min === null || max === null) return isFloating ? "counts" : ofWriter;
    return isReversed(min, max, leaf.type) ? "counts" : ofWriter;
  };
}
