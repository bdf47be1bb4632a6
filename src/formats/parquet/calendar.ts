/**
 * Older releases of Spark and Hive count the days before 15 October 1582 in the Julian calendar, and newer ones still
 * do on request. SQL's calendar is Gregorian throughout, so such a value is moved to the day of the same name.
 */

import { refuseValue } from "../common/scalar-conversions.ts";
import type { SchemaNode } from "./schema.ts";

const SPARK_VERSION = "org.apache.spark.version";
const SPARK_ZONE = "org.apache.spark.timeZone";
const SPARK_LEGACY = "org.apache.spark.legacyDateTime";
const SPARK_LEGACY_INT96 = "org.apache.spark.legacyINT96";
const SPARK_SCHEMA = "org.apache.spark.sql.parquet.row.metadata";
const HIVE_PROLEPTIC = "writer.date.proleptic";

/** The keys of a footer's metadata that tell its calendar. */
export const CALENDAR_KEYS = [
  SPARK_VERSION,
  SPARK_ZONE,
  SPARK_LEGACY,
  SPARK_LEGACY_INT96,
  SPARK_SCHEMA,
  HIVE_PROLEPTIC,
];

/** Before 1900, Spark's legacy instants also depend on the local mean time of the writer's zone. */
export type Rebase = "date" | "timestamp" | "timestampInZone";

const UTC = /^(Etc\/)?(UTC|GMT|UCT|Z|Zulu|Universal|(GMT|UTC)?[+-]00?(:00)?)$/;

/** How the values of a leaf must be rebased, if they are in the legacy calendar. */
export function rebaseOf(
  { type, physicalType, isLocal }: SchemaNode,
  metadata: ReadonlyMap<string, string>,
  createdBy: string,
): Rebase | undefined {
  const isInt96 = physicalType === "INT96";
  const isInstant = /^TIMESTAMP( WITH TIME ZONE)?$/.test(type) && !isLocal;
  if (type !== "DATE" && !isInstant) return undefined;
  // Spark has stated its version since 2.4.
  const isEarlySpark = metadata.has(SPARK_SCHEMA) && createdBy.startsWith("parquet-mr");
  const version = Number.parseFloat(metadata.get(SPARK_VERSION) ?? (isEarlySpark ? "2" : ""));
  const isLegacy = isInt96
    ? version < 3.1 || metadata.has(SPARK_LEGACY_INT96)
    : version < 3 || metadata.has(SPARK_LEGACY);
  if (type === "DATE") return isLegacy || metadata.get(HIVE_PROLEPTIC) === "false" ? "date" : undefined;
  if (!isLegacy) return undefined;
  return UTC.test(metadata.get(SPARK_ZONE) ?? "UTC") ? "timestamp" : "timestampInZone";
}

/** Whether a lower bound shows that no value needs rebasing. */
export const isModern = (min: string | undefined): boolean => /^(19|[2-9]\d)\d\d-[^(]*$/.test(min ?? "");

/** The calendars drift a day apart at the end of February in three of four century years, and agree in the third century. */
function julianOffset(date: string): string {
  const days = `CAST(${date} - DATE '1970-01-01' AS DOUBLE)`;
  // The first of March of the Julian year 0 is 719,470 days before 1970.
  const century = `floor((${days} + 719470) / 36525)`;
  return `CAST(2 - ${century} + floor(${century} / 4) AS INTEGER)`;
}

export function rebaseSql(column: string, sql: string, rebase: Rebase): string {
  if (rebase === "date")
    return `(CASE WHEN ${sql} < DATE '1582-10-15' THEN ${sql} + ${julianOffset(sql)} ELSE ${sql} END)`;
  const value = `CAST(${sql} AS TIMESTAMP)`;
  if (rebase === "timestamp") {
    const moved = `${value} + to_days(${julianOffset(`CAST(${value} AS DATE)`)})`;
    return `(CASE WHEN ${value} < TIMESTAMP '1582-10-15' THEN ${moved} ELSE ${value} END)`;
  }
  const reason =
    "a time before 1900 in Spark's legacy calendar and a zone other than UTC, which Skein cannot convert. " +
    "Write the file again with Spark's rebase modes set to CORRECTED";
  return `(CASE WHEN ${value} < TIMESTAMP '1900-01-01' THEN ${refuseValue(column, value, reason)} ELSE ${value} END)`;
}
