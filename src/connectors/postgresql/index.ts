/** The `postgresql` connector. docs/databases.md says what it does. */
import { databaseConnector } from "../remote/database-connector.ts";
import { PostgresServer } from "./server.ts";

const DEFAULT_MAX_SPLITS = 8;

export const postgresqlConnector = databaseConnector(
  { postgresql: 5432, postgres: 5432 },
  PostgresServer,
  DEFAULT_MAX_SPLITS,
);
