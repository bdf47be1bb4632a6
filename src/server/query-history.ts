/** The queries and writes that have succeeded, kept under the data folder as the advisor's workload. */

import type { HistoryEntry } from "../advisor/workload/entries.ts";
import { schemasToSearch } from "../config/session.ts";
import type { Query } from "../coordinator/query.ts";
import { traitsOf } from "../sql/statement-traits.ts";
import type { Expression } from "../sql/syntax/expressions.ts";
import type { Statement } from "../sql/syntax/statements.ts";
import { HistoryLog } from "./history-log.ts";

const RUN_PLANS: readonly Statement["kind"][] = ["execute", "executeImmediate", "copyFrom", "copyTo"];

const isRecorded = (statement: Statement): boolean => traitsOf(statement).hasPlan || RUN_PLANS.includes(statement.kind);

/** A COPY from a client runs as an INSERT for each batch. */
const isLoad = (statement: Statement): boolean =>
  statement.kind === "copyFrom" ||
  (statement.kind === "insert" &&
    statement.query?.body.kind === "select" &&
    statement.query.body.from?.kind === "clientRows");

/** Longer statements are mostly data, and would push out many others. */
const MAX_ENTRY_CHARACTERS = 64 * 2 ** 10;

/** A line may have been cut short by a crash. */
function parseEntry(line: string, mayView: (user: string) => boolean): HistoryEntry[] {
  try {
    const { user, ...entry } = JSON.parse(line);
    return typeof entry.sql === "string" && mayView(user) ? [entry] : [];
  } catch {
    return [];
  }
}

export class QueryHistory {
  private readonly log: HistoryLog;

  /** Without `makesFolder`, entries stay in memory until the data folder exists. */
  constructor(dataFolder: string, makesFolder: boolean) {
    this.log = new HistoryLog(dataFolder, makesFolder, "queries");
  }

  record(query: Query, statement: Statement, given: readonly Expression[] = [], workers?: number): void {
    const { sql, session, dialect, tasks } = query;
    const touchesTable = statement.kind === "insert" || isLoad(statement) || tasks.some(({ splits }) => splits > 0);
    if (!isRecorded(statement) || !touchesTable) return;
    const prepared = statement.kind === "execute" ? session.prepared.get(statement.name) : undefined;
    const parameters = given.length > 0 ? given : undefined;
    const line = JSON.stringify({
      sql,
      prepared,
      parameters,
      copiedRows: isLoad(statement) ? query.updateCount : undefined,
      catalog: session.catalog,
      schema: session.schema,
      searchPath: schemasToSearch(session, dialect),
      dialect,
      user: session.user,
      time: query.createdAt,
      workers,
      exchangedBytes: query.hidesSizes ? undefined : query.exchangedBytes,
    });
    if (line.length <= MAX_ENTRY_CHARACTERS) this.log.add(line);
  }

  /** Oldest first, and only those of users whose queries the caller may view. */
  async entries(mayView: (user: string) => boolean): Promise<HistoryEntry[]> {
    return (await this.log.read()).flatMap((line) => parseEntry(line, mayView));
  }

  save(): Promise<void> {
    return this.log.save();
  }
}
