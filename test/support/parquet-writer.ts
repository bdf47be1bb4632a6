/** Writes small Parquet files with any schema and any footer, true or not, as other programs have. */

const varint = (value) => (value < 128n ? [Number(value)] : [Number(value & 127n) | 128, ...varint(value >> 7n)]);
const zigzag = (value) => varint(value < 0 ? -2n * BigInt(value) - 1n : 2n * BigInt(value));

/** Thrift's compact protocol. A number is an i32, a bigint an i64, and an object a struct whose keys are field ids. */
function thrift(value) {
  if (typeof value === "boolean") return { type: value ? 1 : 2, bytes: [] };
  if (typeof value === "number") return { type: 5, bytes: zigzag(value) };
  if (typeof value === "bigint") return { type: 6, bytes: zigzag(value) };
  if (typeof value === "string") return thrift(Buffer.from(value));
  if (Buffer.isBuffer(value)) return { type: 8, bytes: [...varint(BigInt(value.length)), ...value] };
  if (Array.isArray(value)) {
    const items = value.map(thrift);
    const header = [0xf0 | (items[0]?.type ?? 12), ...varint(BigInt(items.length))];
    return { type: 9, bytes: [...header, ...items.flatMap(({ bytes }) => bytes)] };
  }
  const fields = Object.entries(value).flatMap(([id, field]) => {
    if (field === undefined) return [];
    const { type, bytes } = thrift(field);
    return [type, ...zigzag(Number(id)), ...bytes];
  });
  return { type: 12, bytes: [...fields, 0] };
}

const littleEndian = (value, length) =>
  Buffer.from(Array.from({ length }, (_, index) => Number((BigInt(value) >> BigInt(8 * index)) & 255n)));

const int32 = (converted, logical) => ({
  schema: { 1: 1, 6: converted, 10: logical },
  encode: (v) => littleEndian(v, 4),
});
const int64 = (converted, logical) => ({
  schema: { 1: 2, 6: converted, 10: logical },
  encode: (v) => littleEndian(v, 8),
});
const inNanos = (isUtc) => ({ 1: isUtc, 2: { 3: {} } });
const JULIAN_DAY_OF_1970 = 2_440_588;

/** Leaves' types, by the ids of parquet.thrift. */
export const TYPES = {
  int32: int32(),
  uint32: int32(13),
  uint64: int64(14),
  date: int32(6),
  oldInstantMicros: int64(10),
  instantMicros: int64(10, { 8: { 1: true, 2: { 2: {} } } }),
  timeNanos: int64(undefined, { 7: inNanos(false) }),
  utcTimeNanos: int64(undefined, { 7: inNanos(true) }),
  timestampNanos: int64(undefined, { 8: inNanos(false) }),
  instantNanos: int64(undefined, { 8: inNanos(true) }),
  int96: {
    schema: { 1: 3 },
    encode: ([days, nanos]) => Buffer.concat([littleEndian(nanos, 8), littleEndian(days + JULIAN_DAY_OF_1970, 4)]),
  },
  double: { schema: { 1: 5 }, encode: (value) => Buffer.from(Float64Array.of(value).buffer) },
  text: { schema: { 1: 6, 6: 0 }, encode: (value) => Buffer.from(value) },
  decimal: (precision, scale, length = 16) => ({
    schema: { 1: 7, 2: length, 6: 5, 7: scale, 8: precision },
    encode: (unscaled) => littleEndian(unscaled, length).reverse(),
  }),
};

/** Runs of length one. */
function levels(values) {
  const runs = Buffer.from(values.flatMap((value) => [2, value]));
  return Buffer.concat([littleEndian(runs.length, 4), runs]);
}

/**
 * One row group of a column `v`. `nesting` puts each value in a row's field `a`, or alone in a list of the old
 * kind, which is a repeated field. `statistics` has `min`, `max`, `nulls`, `isDeprecated` and `isExact`.
 */
export function parquetFile(type, values, options = {}) {
  const { statistics, nesting, createdBy = "parquet-mr version 1.15.0", hasOrders = true, metadata = {} } = options;
  const plain = values
    .filter((value) => value !== null)
    .map(type.encode)
    .flatMap((bytes) => (type.schema[1] === 6 ? [littleEndian(bytes.length, 4), bytes] : [bytes]));
  const repetitions = nesting === "list" ? [levels(values.map(() => 0))] : [];
  const page = Buffer.concat([...repetitions, levels(values.map((value) => Number(value !== null))), ...plain]);
  const header = { 1: 0, 2: page.length, 3: page.length, 5: { 1: values.length, 2: 0, 3: 3, 4: 3 } };
  const chunk = Buffer.concat([Buffer.from(thrift(header).bytes), page]);
  const size = BigInt(chunk.length);
  const rows = BigInt(values.length);

  const { min, max, nulls, isDeprecated, isExact } = statistics ?? {};
  const bound = (value) => (value === undefined ? undefined : type.encode(value));
  const stated = statistics && {
    ...(isDeprecated ? { 1: bound(max), 2: bound(min) } : { 5: bound(max), 6: bound(min), 7: isExact, 8: isExact }),
    3: BigInt(nulls ?? values.filter((value) => value === null).length),
  };
  const path = nesting === "row" ? ["v", "a"] : ["v"];
  const column = { 1: type.schema[1], 2: [0, 3], 3: path, 4: 0, 5: rows, 6: size, 7: size, 9: 4n, 12: stated };
  const leaf = { ...type.schema, 3: nesting === "list" ? 2 : 1, 4: path.at(-1) };
  const footer = thrift({
    1: 1,
    2: [{ 4: "schema", 5: 1 }, ...(nesting === "row" ? [{ 3: 0, 4: "v", 5: 1 }] : []), leaf],
    3: rows,
    4: [{ 1: [{ 2: 4n, 3: column }], 2: size, 3: rows }],
    5: Object.entries(metadata).map(([key, value]) => ({ 1: key, 2: value })),
    6: createdBy,
    7: hasOrders ? [{ 1: {} }] : undefined,
  }).bytes;
  const magic = Buffer.from("PAR1");
  return Buffer.concat([magic, chunk, Buffer.from(footer), littleEndian(footer.length, 4), magic]);
}
