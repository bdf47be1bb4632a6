import { appendFile, mkdir, readFile, rename, stat } from "node:fs/promises";
import path from "node:path";
import { reportFailure } from "../config/background-failures.ts";
import { unlessMissing } from "../storage/local-files.ts";

/** When the newer of the two files is this large, it replaces the older. */
export const MAX_FILE_BYTES = 4 * 2 ** 20;

async function readSaved(file: string): Promise<string> {
  try {
    return (await readFile(file, "utf8").catch(unlessMissing)) ?? "";
  } catch (error) {
    await reportFailure("reading the query history")(error);
    return "";
  }
}

/** The latest lines of a log, in two files under the data folder that only this account can read. */
export class HistoryFile {
  private readonly dataFolder: string;
  private readonly maxFileBytes: number;
  private readonly newer: string;
  private readonly older: string;

  constructor(dataFolder: string, name: string, maxFileBytes = MAX_FILE_BYTES) {
    this.maxFileBytes = maxFileBytes;
    this.dataFolder = dataFolder;
    this.newer = path.join(dataFolder, "history", `${name}.jsonl`);
    this.older = path.join(dataFolder, "history", `${name}.1.jsonl`);
  }

  /** Oldest first. A line may have been cut short by a crash. */
  async read(): Promise<string[]> {
    const saved = await Promise.all([this.older, this.newer].map(readSaved));
    return saved.flatMap((text) => text.split("\n")).filter((line) => line);
  }

  async append(lines: readonly string[]): Promise<void> {
    await mkdir(this.dataFolder, { recursive: true });
    await mkdir(path.dirname(this.newer), { recursive: true, mode: 0o700 });
    await appendFile(this.newer, lines.map((line) => `\n${line}`).join(""), { mode: 0o600 });
    try {
      if ((await stat(this.newer)).size >= this.maxFileBytes) await rename(this.newer, this.older);
    } catch (error) {
      // Another process on the same folder has just renamed it.
      unlessMissing(error);
    }
  }
}
