/** The queries and writes that have succeeded, kept under the data folder as the advisor's workload. */

import { existsSync } from "node:fs";
import { Mutex } from "async-mutex";
import type { WorkloadEntry } from "../advisor/workload/entries.ts";
import { reportFailure } from "../config/background-failures.ts";
import { schemasToSearch } from "../config/session.ts";
import type { Query } from "../coordinator/query.ts";
import { traitsOf } from "../sql/statement-traits.ts";
import type { Expression } from "../sql/syntax/expressions.ts";
import type { Statement } from "../sql/syntax/statements.ts";
import { HistoryFile, MAX_FILE_BYTES } from "./history-file.ts";

const isRecorded = (statement: Statement): boolean =>
  traitsOf(statement).hasPlan || statement.kind === "execute" || statement.kind === "executeImmediate";

/** Longer statements are mostly data, and would push out many others. */
const MAX_ENTRY_CHARACTERS = 64 * 2 ** 10;
const SAVE_DELAY_MS = 1000;

/** A line may have been cut short by a crash. */
function parseEntry(line: string, mayView: (user: string) => boolean): WorkloadEntry[] {
  try {
    const { sql, prepared, parameters, catalog, schema, searchPath, dialect, user } = JSON.parse(line);
    return typeof sql === "string" && mayView(user)
      ? [{ sql, prepared, parameters, catalog, schema, searchPath, dialect }]
      : [];
  } catch {
    return [];
  }
}

export class QueryHistory {
  private readonly dataFolder: string;
  private readonly makesFolder: boolean;
  private readonly file: HistoryFile;
  private unsaved: string[] = [];
  private unsavedCharacters = 0;
  private readonly saveMutex = new Mutex();
  private timer: NodeJS.Timeout | undefined;

  /** Without `makesFolder`, entries stay in memory until the data folder exists. */
  constructor(dataFolder: string, makesFolder: boolean) {
    this.dataFolder = dataFolder;
    this.makesFolder = makesFolder;
    this.file = new HistoryFile(dataFolder, "queries");
  }

  record({ sql, session, dialect, tasks }: Query, statement: Statement, given: readonly Expression[] = []): void {
    const touchesTable = statement.kind === "insert" || tasks.some(({ splits }) => splits > 0);
    if (!isRecorded(statement) || !touchesTable) return;
    // A COPY runs as a query or an INSERT, which the advisor could not parse from its text.
    if (/^copy\b/i.test(sql)) return;
    const prepared = statement.kind === "execute" ? session.prepared.get(statement.name) : undefined;
    const parameters = given.length > 0 ? given : undefined;
    const line = JSON.stringify({
      sql,
      prepared,
      parameters,
      catalog: session.catalog,
      schema: session.schema,
      searchPath: schemasToSearch(session, dialect),
      dialect,
      user: session.user,
    });
    if (line.length > MAX_ENTRY_CHARACTERS) return;
    this.unsaved.push(line);
    this.unsavedCharacters += line.length;
    while (this.unsavedCharacters > MAX_FILE_BYTES) this.unsavedCharacters -= this.unsaved.shift()?.length ?? 0;
    this.timer ??= setTimeout(() => this.save(), SAVE_DELAY_MS).unref();
  }

  /** Oldest first, and only those of users whose queries the caller may view. */
  async entries(mayView: (user: string) => boolean): Promise<WorkloadEntry[]> {
    await this.save();
    return [...(await this.file.read()), ...this.unsaved].flatMap((line) => parseEntry(line, mayView));
  }

  /** Never rejects: a failure to save the history is logged, and fails no statement. */
  save(): Promise<void> {
    clearTimeout(this.timer);
    this.timer = undefined;
    return this.saveMutex.runExclusive(() => this.append()).catch(reportFailure("saving the query history"));
  }

  private async append(): Promise<void> {
    if (this.unsaved.length === 0 || !(this.makesFolder || existsSync(this.dataFolder))) return;
    this.unsavedCharacters = 0;
    await this.file.append(this.unsaved.splice(0));
  }
}
