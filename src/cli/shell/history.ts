import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import path from "node:path";

const HISTORY_SIZE = 1000;
/** A longer entry is pasted data. */
const MAX_ENTRY_LENGTH = 20_000;
const PRIVATE = { mode: 0o600 };

/** What was typed, in a file of one JSON string a line. The shell works as well without that file, so faults pass. */
export class ShellHistory {
  /** Newest first. */
  readonly entries: string[] = [];
  private readonly file = process.env.SKEIN_HISTORY ?? path.join(homedir(), ".skein_history");

  constructor() {
    try {
      const lines = readFileSync(this.file, "utf8").split("\n").filter(Boolean);
      const kept = lines.slice(-HISTORY_SIZE);
      if (lines.length > 2 * HISTORY_SIZE) writeFileSync(this.file, `${kept.join("\n")}\n`, PRIVATE);
      for (const line of kept.reverse()) this.entries.push(String(JSON.parse(line)));
    } catch {}
  }

  add(entry: string): void {
    if (entry === "" || entry === this.entries[0] || entry.length > MAX_ENTRY_LENGTH) return;
    this.entries.unshift(entry);
    this.entries.splice(HISTORY_SIZE);
    try {
      appendFileSync(this.file, `${JSON.stringify(entry)}\n`, PRIVATE);
    } catch {}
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
