/** The `postgresql` connector. docs/databases.md says what it does. */

import { databaseConnector } from "../remote/database-connector.ts";
import { POSTGRES_PORTS } from "./connection.ts";
import { PostgresServer } from "./server.ts";

const DEFAULT_MAX_SPLITS = 8;

export const postgresqlConnector = databaseConnector(POSTGRES_PORTS, PostgresServer, DEFAULT_MAX_SPLITS);
