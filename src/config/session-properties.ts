import type { Dialect } from "../types/dialect.ts";
import { SkeinError } from "../types/errors.ts";
import { didYouMean } from "../types/suggestions.ts";
import { formatBytes, formatDuration, parseBytes, parseDuration } from "./units.ts";

/** Whether a worker copies the files that it reads into a faster format: when it has time, at once, or never. */
export type Caching = "automatic" | "eager" | "off";

/** Whether the pieces that tasks exchange are compressed: on a slow link, always, or never. */
export type Compression = "automatic" | "lz4" | "none";

/** The parsed session properties of one statement. */
export interface Settings {
  readonly joinDistribution: "automatic" | "repartitioned" | "replicated";
  readonly smallTableCoefficient: number;
  readonly maxMemoryPerNode: number;
  readonly joinReordering: "automatic" | "eliminate_cross_joins" | "none";
  readonly dynamicFiltering: boolean;
  readonly learning: boolean;
  readonly useLayouts: boolean;
  readonly connectorPushdown: boolean;
  readonly maxRunTime: number | undefined;
  readonly maxRecursionDepth: number;
  readonly caching: Caching;
  readonly compression: Compression;
  readonly minRangeRows: number;
  readonly minTaskRows: number;
  readonly dialect: Dialect;
}

export interface SessionProperty {
  readonly name: string;
  /** Its key in config.properties, which sets the default for all sessions. */
  readonly configKey?: string;
  readonly type: "varchar" | "double" | "boolean" | "integer";
  readonly description: string;
  /** What a valid value looks like, for messages. */
  readonly expected: string;
  readonly parse: (text: string) => Partial<Settings> | undefined;
  readonly show: (settings: Settings) => string;
}

function oneOf<K extends keyof Settings>(
  key: K,
  choices: Readonly<Record<string, Settings[K]>>,
): Pick<SessionProperty, "expected" | "parse" | "show"> {
  const byName = new Map(Object.entries(choices));
  return {
    expected: `one of ${[...byName.keys()].join(", ")}`,
    parse: (text) => (byName.has(text.toLowerCase()) ? { [key]: byName.get(text.toLowerCase()) } : undefined),
    show: (settings) => String(settings[key]),
  };
}

const positive = (key: keyof Settings, value: number | undefined): Partial<Settings> | undefined =>
  value !== undefined && value > 0 ? { [key]: value } : undefined;

const rowCount = (
  key: "minRangeRows" | "minTaskRows",
): Pick<SessionProperty, "type" | "expected" | "parse" | "show"> => ({
  type: "integer",
  expected: "a whole number above 0",
  parse: (text) => positive(key, /^\d{1,15}$/.test(text) ? Number(text) : undefined),
  show: (settings) => String(settings[key]),
});

/** It has no default for all sessions, since a client of Trino's protocol writes Trino's SQL unless it says otherwise. */
export const DIALECT_PROPERTY: SessionProperty = {
  name: "sql_dialect",
  type: "varchar",
  description: "Whose SQL the session writes, and whose answers it gets: trino or postgresql",
  ...oneOf("dialect", { trino: "trino", postgresql: "postgresql" }),
};

export const parseDialect = (text: string): Dialect | undefined => DIALECT_PROPERTY.parse(text)?.dialect;

export const SESSION_PROPERTIES: readonly SessionProperty[] = [
  {
    name: "allow_pushdown_into_connectors",
    configKey: "optimizer.allow-pushdown-into-connectors",
    type: "boolean",
    description: "Whether a remote database may filter, join, aggregate and limit rows before it sends them",
    ...oneOf("connectorPushdown", { true: true, false: false }),
  },
  {
    name: "enable_dynamic_filtering",
    configKey: "enable-dynamic-filtering",
    type: "boolean",
    description: "Whether a finished build side filters the probe side before it is shuffled",
    ...oneOf("dynamicFiltering", { true: true, false: false }),
  },
  {
    name: "use_observed_sizes",
    configKey: "optimizer.use-observed-sizes",
    type: "boolean",
    description: "Whether the true sizes of subplans are recorded, and used in later plans",
    ...oneOf("learning", { true: true, false: false }),
  },
  {
    name: "join_distribution_type",
    configKey: "join-distribution-type",
    type: "varchar",
    description: "How a join's inputs are brought together: automatic, repartitioned or replicated",
    ...oneOf("joinDistribution", {
      automatic: "automatic",
      repartitioned: "repartitioned",
      partitioned: "repartitioned",
      replicated: "replicated",
      broadcast: "replicated",
    }),
  },
  {
    name: "join_reordering_strategy",
    configKey: "optimizer.join-reordering-strategy",
    type: "varchar",
    description: "How joins are ordered: automatic, eliminate_cross_joins or none",
    ...oneOf("joinReordering", {
      automatic: "automatic",
      eliminate_cross_joins: "eliminate_cross_joins",
      none: "none",
    }),
  },
  {
    name: "max_recursion_depth",
    configKey: "max-recursion-depth",
    type: "integer",
    description: "How many times the step of WITH RECURSIVE may run",
    expected: "a whole number from 1 to 100",
    parse: (text) => positive("maxRecursionDepth", /^(\d\d?|100)$/.test(text) ? Number(text) : undefined),
    show: ({ maxRecursionDepth }) => String(maxRecursionDepth),
  },
  {
    name: "min_rows_for_range_exchange",
    configKey: "optimizer.min-rows-for-range-exchange",
    description: "From how many rows on a sort, a window or a percentile is spread over the workers",
    ...rowCount("minRangeRows"),
  },
  {
    name: "min_rows_per_task",
    configKey: "query.min-rows-per-task",
    description: "How many rows a task has for each of its worker's threads, at least, when a scan is cut into many",
    ...rowCount("minTaskRows"),
  },
  {
    name: "query_max_memory_per_node",
    configKey: "query.max-memory-per-node",
    type: "varchar",
    description: "The memory that one task of a query may use before it spills to disk",
    expected: "a size such as 512MB or 8GB",
    parse: (text) => positive("maxMemoryPerNode", parseBytes(text)),
    show: ({ maxMemoryPerNode }) => formatBytes(maxMemoryPerNode),
  },
  {
    name: "query_max_run_time",
    configKey: "query.max-run-time",
    type: "varchar",
    description: "How long a query may take",
    expected: "a duration such as 30s or 5m",
    parse: (text) => positive("maxRunTime", parseDuration(text)),
    show: ({ maxRunTime }) => (maxRunTime === undefined ? "" : formatDuration(maxRunTime)),
  },
  {
    name: "reorder_joins",
    configKey: "reorder-joins",
    type: "boolean",
    description: "A second spelling of join_reordering_strategy: true is eliminate_cross_joins, false is none",
    ...oneOf("joinReordering", { true: "eliminate_cross_joins", false: "none" }),
    show: ({ joinReordering }) => String(joinReordering !== "none"),
  },
  {
    name: "small_table_coefficient",
    configKey: "small-table-coefficient",
    type: "double",
    description: "The share of query_max_memory_per_node under which a join's input may be replicated",
    expected: "a number from 0 to 1",
    parse: (text) =>
      text.trim() !== "" && Number(text) >= 0 && Number(text) <= 1
        ? { smallTableCoefficient: Number(text) }
        : undefined,
    show: ({ smallTableCoefficient }) => String(smallTableCoefficient),
  },
  {
    name: "exchange_compression_codec",
    configKey: "exchange.compression-codec",
    type: "varchar",
    description: "How workers compress the rows that they exchange: automatic (LZ4 on a slow link), lz4 or none",
    ...oneOf("compression", { automatic: "automatic", lz4: "lz4", none: "none" }),
  },
  DIALECT_PROPERTY,
  {
    name: "use_layouts",
    configKey: "optimizer.use-layouts",
    type: "boolean",
    description: "Whether a scan may read a second layout in place of its table",
    ...oneOf("useLayouts", { true: true, false: false }),
  },
  {
    name: "warehouse_caching",
    configKey: "warehouse-caching",
    type: "varchar",
    description:
      "When workers copy the files that they read into a faster format: automatic (in the background), eager or off",
    ...oneOf("caching", { automatic: "automatic", eager: "eager", off: "off" }),
  },
];

/** Values as users wrote them, by session property name. If two properties control one setting, the later wins. */
export type PropertyValues = Readonly<Record<string, string>>;

export function sessionProperty(name: string): SessionProperty {
  const property = SESSION_PROPERTIES.find((candidate) => candidate.name === name);
  if (property) return property;
  const names = SESSION_PROPERTIES.map((candidate) => candidate.name);
  throw new SkeinError(
    "INVALID_SESSION_PROPERTY",
    `Session property '${name}' does not exist${didYouMean(name, names)}`,
  );
}

export function applyProperties(base: Settings, values: PropertyValues): Settings {
  let settings = base;
  for (const [name, text] of Object.entries(values)) {
    const { parse, expected } = sessionProperty(name);
    const change = parse(text);
    if (!change) throw new SkeinError("INVALID_SESSION_PROPERTY", `${name} must be ${expected}, not '${text}'`);
    settings = { ...settings, ...change };
  }
  return settings;
}

/** As in Trino, a query may use this share of a node's memory. */
const QUERY_SHARE = 0.3;

export const defaultSettings = (workerMemory: number): Settings => ({
  joinDistribution: "automatic",
  smallTableCoefficient: 0.01,
  maxMemoryPerNode: Math.floor(workerMemory * QUERY_SHARE),
  joinReordering: "automatic",
  dynamicFiltering: true,
  learning: true,
  useLayouts: true,
  connectorPushdown: true,
  maxRunTime: undefined,
  maxRecursionDepth: 10,
  caching: "automatic",
  compression: "automatic",
  minRangeRows: 100_000,
  minTaskRows: 1_500_000,
  dialect: "trino",
});
