import { existsSync } from "node:fs";
import { Mutex } from "async-mutex";
import { reportFailure } from "../config/background-failures.ts";
import { HistoryFile, MAX_FILE_BYTES } from "./history-file.ts";

const SAVE_DELAY_MS = 1000;

/** Lines that are saved in batches, so that no statement waits for the disk. */
export class HistoryLog {
  private readonly dataFolder: string;
  private readonly makesFolder: boolean;
  private readonly file: HistoryFile;
  private unsaved: string[] = [];
  private unsavedCharacters = 0;
  private readonly saveMutex = new Mutex();
  private timer: NodeJS.Timeout | undefined;

  /** Without `makesFolder`, lines stay in memory until the data folder exists. */
  constructor(dataFolder: string, makesFolder: boolean, name: string, maxFileBytes?: number) {
    this.dataFolder = dataFolder;
    this.makesFolder = makesFolder;
    this.file = new HistoryFile(dataFolder, name, maxFileBytes);
  }

  add(line: string): void {
    this.unsaved.push(line);
    this.unsavedCharacters += line.length;
    while (this.unsavedCharacters > MAX_FILE_BYTES) this.unsavedCharacters -= this.unsaved.shift()?.length ?? 0;
    this.timer ??= setTimeout(() => this.save(), SAVE_DELAY_MS).unref();
  }

  /** Oldest first. A line may have been cut short by a crash. */
  async read(): Promise<string[]> {
    await this.save();
    return [...(await this.file.read()), ...this.unsaved];
  }

  /** Never rejects: a failure to save is logged, and fails no statement. */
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
