import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import path from "node:path";
import { Lexer } from "../../sql/lexer.ts";

export const HISTORY_SIZE = 1000;
/** A longer entry is pasted data, and of no use on one line. */
const MAX_ENTRY_LENGTH = 20_000;
const PRIVATE = { mode: 0o600 };

/** The statement on one line, so that it is recalled whole. Comments go, since `--` would swallow the rest. */
export function oneLine(sql: string): string {
  if (!sql.includes("\n")) return sql.trim();
  const lexer = new Lexer(sql);
  let line = "";
  let end = 0;
  for (let token = lexer.take(); token.kind !== "end"; token = lexer.take()) {
    line += (token.start > end ? " " : "") + sql.slice(token.start, token.end);
    end = token.end;
  }
  return line.trim();
}

/** What was typed, in a file of one JSON string a line. The shell works as well without that file, so faults pass. */
export class History {
  /** Newest first, as readline has it. */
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
