/** The `redis` connector: the hashes and JSON objects under a key prefix are a table. docs/redis.md says more. */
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
const [KEY, VALUE] = ["_key", "_value"];
const SAMPLED_RECORDS = 1000;
/** Columns that took more SCANs than this to find are remembered, so that a lookup by key stays quick. */
const COSTLY_SCANS = 20;
const REMEMBERED_MS = 60_000;

/** Without keys, it is the whole table. */
type KeySplit = { readonly keys?: readonly string[] };

/** The names of the fields of the table's first records; undefined if it has none. */
async function sample(connection: RedisConnection, table: string): Promise<{ names?: string[]; scans: number }> {
  const names = new Set<string>();
  let [records, scans] = [0, 0];
  for await (const keys of scan(connection, table)) {
    scans++;
    for await (const batch of recordsAt(connection, keys)) {
      records += batch.length;
      for (const { fields } of batch) for (const [name] of fields) names.add(name.toLowerCase());
    }
    if (records >= SAMPLED_RECORDS) break;
  }
  return { names: records > 0 ? [...names].filter((name) => name !== KEY && name !== VALUE).sort() : undefined, scans };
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

async function* rowsOf(
  connection: RedisConnection,
  { handle, splits, fields }: ScanRequest,
): AsyncGenerator<TextRow[]> {
  const { keys } = splits[0] as KeySplit;
  const cell = (record: RedisRecord, name: string): string | null =>
    name === KEY ? record.key : name === VALUE ? record.json() : fieldValue(record, name);
  for await (const batch of keys ? [keys.map((key) => Buffer.from(key))] : scan(connection, handle as string)) {
    for await (const records of recordsAt(connection, batch)) {
      yield records.map((record) => fields.map(({ name }) => cell(record, name)));
    }
  }
}

export const redisConnector: ConnectorFactory = {
  properties: CONNECTION_PROPERTIES,
  create(catalog, { staging }) {
    const address = addressOf(catalog, { redis: 6379, rediss: 6379 });
    if (!/^\d*$/.test(address.path))
      throw misconfigured(catalog.name, "connection-url may end only with a database's number");
    const questions = new Connections(address, QUESTION_CONNECTIONS, connectToRedis);
    const transfers = new Connections(address, TRANSFER_CONNECTIONS, connectToRedis);
    const remembered = new Map<string, string[]>();

    async function fieldNames(signal: AbortSignal, table: string): Promise<string[] | undefined> {
      if (remembered.has(table)) return remembered.get(table);
      const { names, scans } = await questions.use(signal, (connection) => sample(connection, table));
      if (names && scans > COSTLY_SCANS) {
        remembered.set(table, names);
        setTimeout(() => remembered.delete(table), REMEMBERED_MS).unref();
      }
      return names;
    }

    return {
      metadata: {
        listSchemas: async () => [SCHEMA],
        listTables: async ({ signal }, schema) =>
          schema === SCHEMA
            ? (await questions.use(signal, tableNames)).map((name) => ({ name, kind: "table" }))
            : undefined,
        async getTable({ signal }, schema, table) {
          const names = schema === SCHEMA ? await fieldNames(signal, table) : undefined;
          if (!names) return undefined;
          const columns: ColumnMetadata[] = [KEY, ...names].map((name) => ({ name, type: VARCHAR }));
          return {
            kind: "table",
            columns: [...columns, { name: VALUE, type: JSON_TYPE, hidden: true }],
            handle: table,
          };
        },
      },
      splits: {
        async splits(_, handle, constraint) {
          const listed = constraint.get(KEY)?.find(({ values }) => values)?.values;
          const keys = listed?.map(String).filter((key) => belongsTo(handle as string, key));
          return [{ data: keys ? { keys } : {}, weight: 1 }];
        },
      },
      source: {
        async open(context, request) {
          const fields = [...request.fields, { name: KEY, type: VARCHAR }];
          const table = { origin: `${catalog.name}.${SCHEMA}.${request.handle}`, fields };
          const { from, columns } = await transfers.use(context.signal, (connection) =>
            staging.rows(context, table, rowsOf(connection, { ...request, fields })),
          );
          // SCAN may repeat a key. The kernel drops the repeats, since it can spill and a set of keys here could not.
          const distinct = `(SELECT DISTINCT ON (${columns.at(-1)}) ${columns.join(", ")} FROM ${from})`;
          return [{ from: distinct, columns: columns.slice(0, -1) }];
        },
      },
      close: async () => void (await Promise.all([questions.close(), transfers.close()])),
    };
  },
};
