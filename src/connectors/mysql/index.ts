/** The `mysql` connector, for MySQL and MariaDB. docs/databases.md says what it does. */
import { databaseConnector } from "../remote/database-connector.ts";
import { MysqlServer } from "./server.ts";

export const mysqlConnector = databaseConnector({ mysql: 3306, mariadb: 3306 }, MysqlServer);
