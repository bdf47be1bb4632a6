import type { ConnectorFactory } from "../factory.ts";
import type { Staging } from "../staging.ts";
import { type Address, addressOf } from "./address.ts";
import { databaseLoader, type WritableServer } from "./database-loader.ts";
import { DATABASE_PROPERTIES, type DatabaseOptions, databaseOptions } from "./database-options.ts";
import { NameResolver, type NameSource } from "./names.ts";
import { type SqlServer, sqlConnector } from "./sql-connector.ts";

type Database = SqlServer & WritableServer & NameSource & { close(): Promise<void> };

/** A connector that reads and writes a database. `ports` has the default port of each scheme of its URLs. */
export function databaseConnector(
  ports: Readonly<Record<string, number>>,
  Server: new (address: Address, options: DatabaseOptions, staging: Staging) => Database,
  defaultMaxSplits: number,
): ConnectorFactory {
  return {
    properties: DATABASE_PROPERTIES,
    create(catalog, host) {
      const server = new Server(addressOf(catalog, ports), databaseOptions(catalog, defaultMaxSplits), host.staging);
      const names = new NameResolver(catalog.name, server);
      return {
        ...sqlConnector(catalog.name, server, names, host),
        ...databaseLoader(catalog.name, server, names, host),
        close: () => server.close(),
      };
    },
  };
}
