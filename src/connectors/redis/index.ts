/** The `redis` connector: the hashes and JSON objects under a key prefix are a table. docs/redis.md says more. */
import { LRUCache } from "lru-cache";
import {
  addressOf,
  CONNECTION_PROPERTIES,
  type ColumnMetadata,
  Connections,
  type ConnectorFactory,
  JSON_TYPE,
  misconfigured,
  QUESTION_CONNECTIONS,
  type ScanRequest,
  type TextRow,
  TRANSFER_CONNECTIONS,
  VARCHAR,
} from "../sdk.ts";
import { connectToRedis, type RedisConnection } from "./connection.ts";
import { belongsTo, fieldValue, type RedisRecord, recordAt, recordsAt, SEPARATOR, scan } from "./records.ts";

const SCHEMA = "default";
const KEY = "_key";
const VALUE = "_value";
const SAMPLED_RECORDS = 10_000;
/** Columns that took more SCANs than this, or a full sample, are remembered, so that a lookup by key stays quick. */
const COSTLY_SCANS = 20;
const CACHE_TTL_MS = 60_000;
const MAX_CACHED_TABLES = 1000;

/** `columns` are those of the fields. */
type TableHandle = { readonly table: string; readonly columns: readonly string[] };

/** Without keys, it is the whole table. */
type KeySplit = { readonly keys?: readonly string[] };

/** The names of the fields of the table's first records; undefined if it has none. */
async function sampleFieldNames(
  connection: RedisConnection,
  table: string,
): Promise<{ names?: string[]; isCostly: boolean }> {
  const names = new Set<string>();
  let records = 0;
  let scans = 0;
  for await (const keys of scan(connection, table)) {
    scans++;
    for await (const batch of recordsAt(connection, keys)) {
      records += batch.length;
      for (const { fields } of batch) for (const [name] of fields) names.add(name.toLowerCase());
    }
    if (records >= SAMPLED_RECORDS) break;
  }
  return {
    names: records > 0 ? [...names].filter((name) => name !== KEY && name !== VALUE).sort() : undefined,
    isCostly: scans > COSTLY_SCANS || records >= SAMPLED_RECORDS,
  };
}

async function tableNames(connection: RedisConnection): Promise<string[]> {
  const tables = new Set<string>();
  const prefixOf = (key: Buffer | string): string => String(key).toLowerCase().split(SEPARATOR, 1).join();
  for await (const keys of scan(connection)) {
    const unknown = keys.filter((key) => key.indexOf(SEPARATOR) > 0 && !tables.has(prefixOf(key)));
    // A value that cannot be read is reported to those who read its table, and not to those who list them.
    const isRow = (key: Buffer): Promise<boolean> =>
      recordAt(connection, key).then(
        (record) => record !== undefined,
        () => true,
      );
    const found = await Promise.all(unknown.map(isRow));
    for (const key of unknown.filter((_, index) => found[index])) tables.add(prefixOf(key));
  }
  return [...tables];
}

/** A scan of all columns stands for `*`, which must not leave out a field that the sample missed. */
function checkFields({ key, fields }: RedisRecord, known: ReadonlySet<string>): void {
  const [missed] = fields.find(([name]) => !known.has(name.toLowerCase())) ?? [];
  if (missed === undefined) return;
  throw new Error(
    `the key '${key}' has the field '${missed}', which the rows that gave the table its columns did not have. ` +
      `Select ${VALUE} too, which holds every field, or select fewer columns`,
  );
}

async function* rowsOf(
  connection: RedisConnection,
  { handle, splits, fields }: ScanRequest,
): AsyncGenerator<TextRow[]> {
  const { table, columns } = handle as TableHandle;
  const { keys } = splits[0] as KeySplit;
  const wanted = new Set(fields.map(({ name }) => name));
  const isWholeRow = !wanted.has(VALUE) && [KEY, ...columns].every((name) => wanted.has(name));
  const known = new Set([KEY, VALUE, ...columns]);
  // The last value tells repeated keys apart.
  const names = [...fields.map(({ name }) => name), KEY];
  const cell = (record: RedisRecord, name: string): string | null =>
    name === KEY ? record.key : name === VALUE ? record.json() : fieldValue(record, name);
  for await (const batch of keys ? [keys.map((key) => Buffer.from(key))] : scan(connection, table)) {
    for await (const records of recordsAt(connection, batch)) {
      if (isWholeRow) for (const record of records) checkFields(record, known);
      yield records.map((record) => names.map((name) => cell(record, name)));
    }
  }
}

export const redisConnector: ConnectorFactory = {
  properties: CONNECTION_PROPERTIES,
  create(catalog, { staging }) {
    const address = addressOf(catalog, { redis: 6379, rediss: 6379 });
    if (!/^\d*$/.test(address.path))
      throw misconfigured(catalog.name, "connection-url may end only with a database's number");
    const metadataPool = new Connections(address, QUESTION_CONNECTIONS, connectToRedis);
    const transferPool = new Connections(address, TRANSFER_CONNECTIONS, connectToRedis);
    const fieldNameCache = new LRUCache<string, string[]>({ max: MAX_CACHED_TABLES, ttl: CACHE_TTL_MS });

    async function fieldNames(signal: AbortSignal, table: string): Promise<string[] | undefined> {
      const known = fieldNameCache.get(table);
      if (known) return known;
      const { names, isCostly } = await metadataPool.use(signal, (connection) => sampleFieldNames(connection, table));
      if (names && isCostly) fieldNameCache.set(table, names);
      return names;
    }

    return {
      metadata: {
        listSchemas: async () => [SCHEMA],
        listTables: async ({ signal }, schema) =>
          schema === SCHEMA
            ? (await metadataPool.use(signal, tableNames)).map((name) => ({ name, kind: "table" }))
            : undefined,
        async getTable({ signal }, schema, table) {
          const names = schema === SCHEMA ? await fieldNames(signal, table) : undefined;
          if (!names) return undefined;
          const columns: ColumnMetadata[] = [KEY, ...names].map((name) => ({ name, type: VARCHAR }));
          return {
            kind: "table",
            columns: [...columns, { name: VALUE, type: JSON_TYPE, hidden: true }],
            handle: { table, columns: names },
          };
        },
      },
      splits: {
        async splits(_, handle, constraint) {
          const listed = constraint.get(KEY)?.find(({ values }) => values)?.values;
          const keys = listed?.map(String).filter((key) => belongsTo((handle as TableHandle).table, key));
          return [{ data: keys ? { keys } : {}, weight: 1 }];
        },
      },
      source: {
        async open(context, request) {
          const fields = [...request.fields, { name: KEY, type: VARCHAR }];
          const table = { origin: `${catalog.name}.${SCHEMA}.${(request.handle as TableHandle).table}`, fields };
          const { from, columns } = await transferPool.use(context.signal, (connection) =>
            staging.rows(context, table, rowsOf(connection, request)),
          );
          // SCAN may repeat a key. The kernel drops the repeats, since it can spill and a set of keys here could not.
          const distinct = `(SELECT DISTINCT ON (${columns.at(-1)}) ${columns.join(", ")} FROM ${from})`;
          return [{ from: distinct, columns: columns.slice(0, -1) }];
        },
      },
      close: async () => void (await Promise.all([metadataPool.close(), transferPool.close()])),
    };
  },
};
