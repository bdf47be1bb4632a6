/** The `mysql` connector, for MySQL and MariaDB. docs/databases.md says what it does. */
import { databaseConnector } from "../remote/database-connector.ts";
import { MysqlServer } from "./server.ts";

/** MySQL's connections cannot share a snapshot. */
const DEFAULT_MAX_SPLITS = 1;

export const mysqlConnector = databaseConnector({ mysql: 3306, mariadb: 3306 }, MysqlServer, DEFAULT_MAX_SPLITS);
