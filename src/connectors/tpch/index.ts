/** The `tpch` connector: the TPC-H tables at any scale, made by the kernel as they are read. See docs/tpch.md. */
import { rangeRelation } from "../../kernel/generators.ts";
import type { Connector, Split } from "../../spi/connector.ts";
import { present } from "../../types/errors.ts";
import type { Json } from "../../types/json.ts";
import type { ConnectorFactory } from "../factory.ts";
import type { GeneratedColumn } from "./columns.ts";
import { customer, nation, part, partsupp, region, supplier } from "./dimensions.ts";
import { lineitem, orders } from "./orders.ts";
import { type GeneratedTable, INDEX, type Scale, scaleOf } from "./table.ts";

type Handle = { readonly table: string; readonly factor: number };
type IndexRange = readonly [start: number, end: number];

const TABLES = new Map<string, (scale: Scale) => GeneratedTable>(
  Object.entries({ customer, lineitem, nation, orders, part, partsupp, region, supplier }),
);

const LISTED_SCHEMAS = ["tiny", "sf1", "sf10", "sf100", "sf1000", "sf10000", "sf100000"];
/** The largest that the specification defines. */
const MAX_FACTOR = 100_000;

/** One thread makes a split, so a worker gets several of a large table. */
const MAX_SPLITS_PER_WORKER = 16;
const INDEXES_PER_THREAD = 500_000;
const MIN_INDEXES_PER_WORKER = 100;

function factorOf(schema: string): number | undefined {
  const factor = schema === "tiny" ? 0.01 : Number(/^sf([1-9]\d*)$/.exec(schema)?.[1]);
  return factor <= MAX_FACTOR ? factor : undefined;
}

function tableOf(handle: Json): GeneratedTable {
  const { table, factor } = handle as Handle;
  return present(TABLES.get(table))(scaleOf(factor));
}

const columnOf = ({ prefix, columns }: GeneratedTable, name: string): GeneratedColumn =>
  present(columns[name.slice(prefix.length + 1)], `column ${name}`);

function splitsOf({ rows, indexes = rows }: GeneratedTable, workers: number): Split[] {
  const perWorker = Math.min(MAX_SPLITS_PER_WORKER, Math.ceil(indexes / workers / INDEXES_PER_THREAD));
  const count = Math.min(workers * perWorker, Math.ceil(indexes / MIN_INDEXES_PER_WORKER));
  const edge = (split: number): number => Math.round(indexes * (split / count));
  return Array.from({ length: count }, (_, split) => ({
    data: [edge(split), edge(split + 1)],
    weight: 1,
    rows: rows / count,
  }));
}

function divideSplit(_: Json, { data, weight, rows: all = 0 }: Split, rows: number): [Split, Split] | undefined {
  const [start, end] = data as IndexRange;
  const share = rows / all;
  const cut = start + Math.round((end - start) * share);
  if (cut <= start || cut >= end) return undefined;
  return [
    { data: [start, cut], weight: weight * share, rows },
    { data: [cut, end], weight: weight * (1 - share), rows: all - rows },
  ];
}

const connector: Connector = {
  metadata: {
    listSchemas: async () => LISTED_SCHEMAS,
    listTables: async (_, schema) =>
      factorOf(schema) === undefined ? undefined : [...TABLES.keys()].map((name) => ({ name, kind: "table" })),
    async getTable(_, schema, table) {
      const factor = factorOf(schema);
      if (factor === undefined || !TABLES.has(table)) return undefined;
      const handle: Handle = { table, factor };
      const { prefix, columns } = tableOf(handle);
      const described = Object.entries(columns).map(([alias, { type }]) => ({
        name: `${prefix}_${alias}`,
        alias,
        type,
      }));
      return { kind: "table", handle, columns: described };
    },
  },
  statistics: {
    async tableStatistics(_, handle, names) {
      const table = tableOf(handle);
      const { rows } = table;
      return {
        rows,
        version: { id: "generated" },
        columns: new Map(names.map((name) => [name, { nullFraction: 0, ...columnOf(table, name).statistics(rows) }])),
      };
    },
  },
  splits: { splits: async ({ partitions }, handle) => splitsOf(tableOf(handle), partitions), divide: divideSplit },
  hasRepeatableSplits: true,
  source: {
    async open(_, { handle, splits, fields }) {
      const table = tableOf(handle);
      const columns = fields.map(({ name }) => columnOf(table, name).sql);
      return (splits as readonly IndexRange[]).map(([start, end]) => ({
        from: rangeRelation(INDEX, start, end),
        columns,
        where: table.where,
      }));
    },
  },
};

export const tpchConnector: ConnectorFactory = { properties: [], create: () => connector };
