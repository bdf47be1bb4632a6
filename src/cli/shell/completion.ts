import { type Client, cellsOf, fetchAll } from "../../client/client.ts";
import { escapeControls } from "../../client/terminal-text.ts";
import { dialectOf } from "../../config/session.ts";
import { POSTGRES_RESERVED_WORDS, RESERVED_WORDS, UNRESERVED_WORDS } from "../../sql/keywords.ts";
import { quoteIdentifier, quoteName, quoteString } from "../../sql/quoting.ts";

const TABLE_MENTION = /\b(?:from|join|into|update)\s+([a-z_][\w.]*\w)(?=[\s,;)])/gi;
/** A slow catalog must not hold the keyboard. */
const LOOKUP_LIMIT_MS = 3000;

/** Completes keywords and names. It asks the engine for names when they are first needed, and remembers them. */
export class Completion {
  private readonly client: Client;
  private readonly cache = new Map<string, Promise<string[]>>();

  constructor(client: Client) {
    this.client = client;
  }

  /** To be called when a statement may have changed the names, or the current schema. */
  invalidate(): void {
    this.cache.clear();
  }

  /** The candidates for the word that ends `before`, and that word. `after` is the text beyond the cursor. */
  async complete(before: string, after = ""): Promise<[string[], string]> {
    const path = (/[\w.]*(?:(?<![\w"])"\w*)?$/.exec(before.slice(-1000))?.[0] ?? "").split(".");
    const word = path.pop() ?? "";
    if (word === "" && path.length === 0) return [[], word];
    const mentions = path.length < 2 ? [...before.matchAll(TABLE_MENTION), ...`${after} `.matchAll(TABLE_MENTION)] : [];
    const lookups = [...this.lookupsUnder(path), ...mentions.map(([, table]) => `DESCRIBE ${table}`)];
    const names = (await Promise.all(lookups.map((sql) => this.firstColumn(sql)))).flat();
    const lowerCase = word === word.toLowerCase();
    const dialect = dialectOf(this.client.session);
    const known = [...(dialect === "trino" ? RESERVED_WORDS : POSTGRES_RESERVED_WORDS), ...UNRESERVED_WORDS];
    const keywords = path.length > 0 ? [] : known.map((keyword) => (lowerCase ? keyword.toLowerCase() : keyword));
    const matches = [
      ...names.map((name) => escapeControls(quoteName(dialect === "trino" ? name.toLowerCase() : name, dialect))),
      ...keywords,
    ]
      .filter((candidate) =>
        word.startsWith('"') ? candidate.startsWith(word) : candidate.toLowerCase().startsWith(word.toLowerCase()),
      )
      .map((candidate) => word + candidate.slice(word.length));
    return [[...new Set(matches)].sort(), word];
  }

  private lookupsUnder(path: readonly string[]): string[] {
    const name = path.map((part) => quoteIdentifier(part.toLowerCase())).join(".");
    if (path.length === 1) return [`SHOW SCHEMAS FROM ${name}`, `SHOW TABLES FROM ${name}`];
    if (path.length > 1) return [`SHOW TABLES FROM ${name}`];
    const { schema } = this.client.session;
    const inSchema = (known: string): string[] => [
      "SHOW TABLES",
      `SELECT DISTINCT column_name FROM information_schema.columns WHERE table_schema = ${quoteString(known)}`,
    ];
    return ["SHOW CATALOGS", "SHOW SCHEMAS", ...(schema === undefined ? [] : inSchema(schema))];
  }

  private async firstColumn(sql: string): Promise<string[]> {
    // A guess that fails would abort the user's transaction.
    if (!this.cache.has(sql) && this.client.session.transactionId === undefined) {
      const names = fetchAll(this.client, sql, { signal: AbortSignal.timeout(LOOKUP_LIMIT_MS) }).then(
        ({ rows }) => rows.map((row) => cellsOf(row)[0] ?? ""),
        () => [],
      );
      this.cache.set(sql, names);
    }
    return this.cache.get(sql) ?? [];
  }
}
