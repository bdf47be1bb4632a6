/** The `trino` connector: one catalog of a Trino or Presto cluster. docs/trino.md says what it does. */
import { readPages } from "../../kernel/text-rows.ts";
import type { ColumnStatistics, StatementContext, TableStatistics } from "../../spi/connector.ts";
import { SkeinError } from "../../types/errors.ts";
import { UNKNOWN } from "../../types/sql-type.ts";
import type { ConnectorFactory } from "../factory.ts";
import { type Address, addressOf, CONNECTION_PROPERTIES } from "../remote/address.ts";
import { misconfigurationError } from "../remote/errors.ts";
import { NameResolver, type NameSource } from "../remote/names.ts";
import { quoteIdentifier } from "../remote/select.ts";
import { type RemoteColumn, type SqlServer, sqlConnector } from "../remote/sql-connector.ts";
import type { Staging } from "../staging.ts";
import { TrinoClient } from "./client.ts";
import { isPortable, isSafeForPresto, TRINO_DIALECT } from "./dialect.ts";
import { isTransferable, parseType, transferSql } from "./types.ts";

function columnOf({ name, type: declared }: { name: string; type: string }): RemoteColumn {
  const type = parseType(declared);
  const field = { sql: `t.${quoteIdentifier(name)}` };
  if (type && isTransferable(type)) return { name, type, field };
  return { name, type: UNKNOWN, field, unreadable: `its type, ${declared}, cannot be brought into Skein whole` };
}

/** Takes the rows of SHOW STATS: name, bytes, distinct values, share of NULLs and, in the row without a name, rows. */
function statisticsOf(figures: readonly unknown[][]): TableStatistics | undefined {
  const asNumber = (figure: unknown): number | undefined => (typeof figure === "number" ? figure : undefined);
  const rows = asNumber(figures.find(([name]) => name === null)?.[4]);
  if (rows === undefined) return undefined;
  const columns = figures.map(([name, bytes, distinct, nulls]): [string, ColumnStatistics] => [
    String(name),
    {
      distinctValues: asNumber(distinct),
      nullFraction: asNumber(nulls),
      averageSize: Number(bytes) / Math.max(rows, 1) || undefined,
    },
  ]);
  return { rows, columns: new Map(columns) };
}

function trinoServer(address: Address, client: TrinoClient, staging: Staging): SqlServer & NameSource {
  const inCatalog = (...names: string[]): string => [address.path, ...names].map(quoteIdentifier).join(".");
  const quoteTable: SqlServer["quoteTable"] = ({ schema, name }) => inCatalog(schema, name);
  const names = async (context: StatementContext, sql: string): Promise<string[]> =>
    (await client.all(context, sql)).rows.map(([name]) => String(name));
  return {
    takesWholeQueries: true,
    quoteTable,
    dialect: async () => TRINO_DIALECT,
    schemas: (context) => names(context, `SHOW SCHEMAS FROM ${inCatalog()}`),
    tables: (context, schema) => names(context, `SHOW TABLES FROM ${inCatalog(schema)}`),
    columns: async (context, table) =>
      (await client.all(context, `SELECT * FROM ${quoteTable(table)} LIMIT 0`)).columns?.map(columnOf),
    statistics: async (context, table) =>
      statisticsOf((await client.all(context, `SHOW STATS FOR ${quoteTable(table)}`)).rows),
    async accepts(context, operator, query) {
      if (address.scheme === "presto") return isSafeForPresto(operator);
      if (isPortable(operator)) return true;
      try {
        await client.all(context, `SELECT * FROM (${query}) t LIMIT 0`);
        return true;
      } catch (error) {
        if (error instanceof SkeinError && error.errorType === "USER_ERROR" && !context.signal.aborted) return false;
        throw error;
      }
    },
    // The server reads in parallel by itself, and the protocol has one stream of results.
    snapshot: async () => ({ needsOneWorker: false, parts: async () => [{ where: [] }] }),
    transferSql: transferSql,
    async read(context, query, table) {
      async function* lines(): AsyncGenerator<Buffer> {
        for await (const { data } of client.pages(context, query)) {
          if (data !== undefined) yield Buffer.from(`${data.replaceAll("\n", " ")}\n`);
        }
      }
      return readPages(await staging.file(context, lines()), { ...table, environment: context.environment });
    },
  };
}

export const trinoConnector: ConnectorFactory = {
  properties: CONNECTION_PROPERTIES,
  create(catalog, host) {
    const address = addressOf(catalog, { trino: 8080, presto: 8080, http: 80, https: 443 });
    if (!/^[^/]+$/.test(address.path)) {
      throw misconfigurationError(
        catalog.name,
        "connection-url must end with the remote catalog, as in trino://host:8080/hive",
      );
    }
    if (address.password && !address.tls) {
      throw misconfigurationError(catalog.name, "a password is sent only over TLS. Add ?SSL=true to connection-url");
    }
    const client = new TrinoClient(address);
    const server = trinoServer(address, client, host.staging);
    return {
      ...sqlConnector(catalog.name, server, new NameResolver(catalog.name, server), host),
      close: () => client.close(),
    };
  },
};
