import { existsSync } from "node:fs";
import { DelayedSave } from "./delayed-save.ts";
import { HistoryFile, MAX_FILE_BYTES } from "./history-file.ts";

/** The lines of a history, saved or not yet. */
export class HistoryLog {
  private readonly dataFolder: string;
  private readonly makesFolder: boolean;
  private readonly maxFileBytes: number;
  private readonly file: HistoryFile;
  private unsaved: string[] = [];
  private unsavedCharacters = 0;
  private readonly saving = new DelayedSave(() => this.append());

  /** Without `makesFolder`, lines stay in memory until the data folder exists. */
  constructor(dataFolder: string, makesFolder: boolean, name: string, maxFileBytes = MAX_FILE_BYTES) {
    this.dataFolder = dataFolder;
    this.makesFolder = makesFolder;
    this.maxFileBytes = maxFileBytes;
    this.file = new HistoryFile(dataFolder, name, maxFileBytes);
  }

  add(line: string): void {
    this.unsaved.push(line);
    this.unsavedCharacters += line.length;
    while (this.unsavedCharacters > this.maxFileBytes) this.unsavedCharacters -= this.unsaved.shift()?.length ?? 0;
    this.saving.schedule();
  }

  /** Oldest first. A line may have been cut short by a crash. */
  async read(): Promise<string[]> {
    await this.save();
    return [...(await this.file.read()), ...this.unsaved];
  }

  save(): Promise<void> {
    return this.saving.flush();
  }

  private async append(): Promise<void> {
    if (this.unsaved.length === 0 || !(this.makesFolder || existsSync(this.dataFolder))) return;
    this.unsavedCharacters = 0;
    await this.file.append(this.unsaved.splice(0));
  }
}
