/**
 * All that a connector from another package may use: it imports the types from `skein-sql/connector`, and is handed the
 * values. The `redis` connector uses nothing else. docs/connectors.md builds a small one.
 */
import type { ConnectorFactory } from "./factory.ts";

export type { Constraint, Domain } from "../plan/constraint.ts";
export type { CatalogDefinition } from "../spi/catalog.ts";
export type * from "../spi/connector.ts";
export type * from "../spi/pushdown.ts";
export type * from "../spi/writes.ts";
export { SkeinError } from "../types/errors.ts";
export type { Json } from "../types/json.ts";
export { jsonMembers, plainText } from "../types/json-text.ts";
export {
  arrayOf,
  BIGINT,
  BOOLEAN,
  char,
  DATE,
  DOUBLE,
  decimal,
  INTEGER,
  JSON_TYPE,
  mapOf,
  REAL,
  rowOf,
  SMALLINT,
  type SqlType,
  TINYINT,
  time,
  timestamp,
  timestamptz,
  UUID,
  VARBINARY,
  VARCHAR,
  varchar,
} from "../types/sql-type.ts";
export type { Value } from "../types/values.ts";
export type { ConnectorFactory, ConnectorHost } from "./factory.ts";
export { type Address, addressOf, CONNECT_TIMEOUT_MS, CONNECTION_PROPERTIES } from "./remote/address.ts";
export { type Connection, Connections, QUESTION_CONNECTIONS, TRANSFER_CONNECTIONS } from "./remote/connections.ts";
export { misconfigurationError as misconfigured } from "./remote/errors.ts";
export type { TextRow } from "./staging.ts";

/** What a connector's module exports. Values are handed over, so that they are those of the Skein that runs it. */
export type ConnectorModule = (skein: typeof import("./sdk.ts")) => ConnectorFactory;
