/** Skein's names are in lower case, and a server's need not be. */
import type { StatementContext } from "../../spi/connector.ts";
import { SkeinError } from "../../types/errors.ts";
import type { RemoteName } from "./select.ts";

/** Names as the server spells them. */
export interface NameSource {
  schemas(context: StatementContext): Promise<readonly string[]>;
  tables(context: StatementContext, schema: string): Promise<readonly string[]>;
}

/** The server's names that a lower-case name can mean. An exact match wins; several others are ambiguous. */
export function matchNames(name: string, remoteNames: readonly string[]): string[] {
  return remoteNames.includes(name) ? [name] : remoteNames.filter((remoteName) => remoteName.toLowerCase() === name);
}

/** Asks the server for each list once in a statement. */
export class NameResolver {
  private readonly known = new WeakMap<AbortSignal, Map<string | undefined, Promise<readonly string[]>>>();
  private readonly catalog: string;
  private readonly listing: NameSource;

  constructor(catalog: string, listing: NameSource) {
    this.catalog = catalog;
    this.listing = listing;
  }

  /** The tables of a schema, which is spelled as the server does; without one, the schemas. */
  list(context: StatementContext, schema?: string): Promise<readonly string[]> {
    const lists = this.known.get(context.signal) ?? new Map<string | undefined, Promise<readonly string[]>>();
    const list =
      lists.get(schema) ??
      (schema === undefined ? this.listing.schemas(context) : this.listing.tables(context, schema));
    this.known.set(context.signal, lists.set(schema, list));
    return list;
  }

  async schema(context: StatementContext, name: string): Promise<string | undefined> {
    return this.resolve(name, await this.list(context));
  }

  async table(context: StatementContext, table: RemoteName): Promise<RemoteName | undefined> {
    const schema = await this.schema(context, table.schema);
    if (schema === undefined) return undefined;
    const name = this.resolve(table.name, await this.list(context, schema));
    return name === undefined ? undefined : { schema, name };
  }

  private resolve(name: string, remoteNames: readonly string[]): string | undefined {
    const found = matchNames(name, remoteNames);
    if (found.length <= 1) return found[0];
    const reason = `Catalog '${this.catalog}' has names that differ only in letter case: ${found.join(", ")}`;
    throw new SkeinError("AMBIGUOUS_NAME", reason);
  }
}
