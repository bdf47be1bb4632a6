import { MAX_ENDED_QUERIES } from "../coordinator/ended-queries.ts";
import type { QueryRecord } from "../types/query-records.ts";
import { DelayedSave } from "./delayed-save.ts";
import { HistoryFile } from "./history-file.ts";
import { formatSavedQuery, parseSavedQuery } from "./saved-query.ts";

/** A client can make its session's names megabytes long, and one such query would push out all others. */
const MAX_LINE_CHARACTERS = 512 * 2 ** 10;

/** Saves the queries that have ended, so that a server still lists them after a restart. */
export class QueryArchive {
  private readonly file: HistoryFile;
  private readonly unsaved: QueryRecord[] = [];
  private readonly saving = new DelayedSave(() => this.append());

  constructor(dataFolder: string) {
    this.file = new HistoryFile(dataFolder, "ended");
  }

  /** Oldest first. */
  async load(): Promise<QueryRecord[]> {
    return (await this.file.read()).slice(-MAX_ENDED_QUERIES).flatMap((line) => parseSavedQuery(line) ?? []);
  }

  add(query: QueryRecord): void {
    if (query.isLookup) return;
    if (this.unsaved.push(query) > MAX_ENDED_QUERIES) this.unsaved.shift();
    this.saving.schedule();
  }

  save(): Promise<void> {
    return this.saving.flush();
  }

  private async append(): Promise<void> {
    const lines = this.unsaved.splice(0).map(formatSavedQuery);
    if (lines.length > 0) await this.file.append(lines.filter(({ length }) => length <= MAX_LINE_CHARACTERS));
  }
}
