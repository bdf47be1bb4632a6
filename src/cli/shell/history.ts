import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import path from "node:path";

const HISTORY_SIZE = 1000;
/** A longer entry is pasted data. */
const MAX_ENTRY_LENGTH = 20_000;
const PRIVATE = { mode: 0o600 };

export const historyFile = (): string => process.env.SKEIN_HISTORY ?? path.join(homedir(), ".skein_history");

/** A line may have been cut short by a crash. */
function parseEntry(line: string): string[] {
  try {
    return [String(JSON.parse(line))];
  } catch {
    return [];
  }
}

/** What was typed, in a file of one JSON string a line. The shell works without that file, so a failure only warns. */
export class ShellHistory {
  /** Newest first. */
  readonly entries: string[] = [];
  private readonly file: string;
  private readonly warn: (message: string) => void;
  private hasWarned = false;

  constructor(file: string, warn: (message: string) => void) {
    this.file = file;
    this.warn = warn;
    const lines = this.read();
    const kept = lines.slice(-HISTORY_SIZE);
    this.entries.push(...kept.flatMap(parseEntry).reverse());
    if (lines.length > 2 * HISTORY_SIZE) this.save(writeFileSync, kept);
  }

  add(entry: string): void {
    if (entry === "" || entry === this.entries[0] || entry.length > MAX_ENTRY_LENGTH) return;
    this.entries.unshift(entry);
    this.entries.splice(HISTORY_SIZE);
    this.save(appendFileSync, [JSON.stringify(entry)]);
  }

  private read(): string[] {
    try {
      return readFileSync(this.file, "utf8").split("\n").filter(Boolean);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "ENOENT") this.warnOnce("read", error);
      return [];
    }
  }

  private save(write: typeof appendFileSync, lines: readonly string[]): void {
    try {
      write(this.file, `${lines.join("\n")}\n`, PRIVATE);
    } catch (error) {
      this.warnOnce("save", error);
    }
  }

  private warnOnce(verb: "read" | "save", error: unknown): void {
    if (!this.hasWarned) this.warn(`Cannot ${verb} the history in ${this.file}: ${(error as Error).message}`);
    this.hasWarned = true;
  }
}

/** Steps through the entries that start with what was typed, or that hold it `anywhere`. */
export class HistorySearch {
  /** What was typed comes first, so that the search can return to it. */
  private readonly texts: readonly string[];
  private position = 0;

  constructor({ entries }: ShellHistory, typed: string, anywhere: boolean) {
    const wanted = typed.toLowerCase();
    const matches = entries.filter((entry) => entry.toLowerCase()[anywhere ? "includes" : "startsWith"](wanted));
    this.texts = [...new Set([typed, ...matches])];
  }

  /** 1 is older. Undefined when there is no more in that direction. */
  step(direction: 1 | -1): string | undefined {
    const text = this.texts[this.position + direction];
    if (text !== undefined) this.position += direction;
    return text;
  }
}
