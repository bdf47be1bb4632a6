/** Cuts the text of a COPY, which arrives in pieces of any size, into records and values. */
import type { CopyFormat } from "../../sql/syntax/postgres-commands.ts";
import { type TextCell, unescapeCell } from "../../types/postgres-text.ts";
import { PostgresError } from "./errors.ts";

/** A line that holds only this ends the data. */
export const END_MARK = "\\.";
const MAX_RECORD_CHARACTERS = 16_000_000;

export const anyOf = (characters: string): RegExp => new RegExp(`[${characters.replace(/[\\\]^-]/g, "\\$&")}]`, "g");

export const badCopy = (reason: string, line: number): PostgresError =>
  new PostgresError("22P04", `${reason}, in line ${line} of the COPY`);

export interface CopyRecord {
  readonly text: string;
  /** Where it starts. */
  readonly line: number;
}

/** Lines may end in LF, CR LF or CR. */
export class RecordSplitter {
  /** The line that has been reached. */
  line = 1;
  private firstLine = 1;
  private unfinished = "";
  private isQuoted = false;
  /** How far into the next piece an escape at the end of the last one reaches. */
  private skip = 0;
  private previous = "";
  private readonly format: CopyFormat;
  private readonly special: RegExp;

  constructor(format: CopyFormat) {
    this.format = format;
    this.special = anyOf(`\r\n${format.csv ? format.quote + format.escape : "\\"}`);
  }

  add(piece: string): CopyRecord[] {
    const { special, format } = this;
    const records: CopyRecord[] = [];
    let [start, next] = [0, this.skip];
    for (special.lastIndex = next; special.test(piece); special.lastIndex = next) {
      next = special.lastIndex;
      const found = piece[next - 1];
      if (found !== "\n" && found !== "\r") {
        if (format.csv && found === format.quote) this.isQuoted = !this.isQuoted;
        else if (!format.csv || this.isQuoted) next++;
        continue;
      }
      const completesBreak = found === "\n" && (piece[next - 2] ?? this.previous) === "\r";
      if (!completesBreak) this.line++;
      if (this.isQuoted) continue;
      const text = this.unfinished + piece.slice(start, next - 1);
      if (!completesBreak || text !== "") records.push({ text, line: this.firstLine });
      [this.unfinished, this.firstLine, start] = ["", this.line, next];
    }
    this.skip = Math.max(0, next - piece.length);
    this.previous = piece.at(-1) ?? this.previous;
    this.unfinished += piece.slice(start);
    if (this.unfinished.length <= MAX_RECORD_CHARACTERS) return records;
    const hint = this.isQuoted ? ": a quote may be left open" : "";
    throw badCopy(`A row is longer than ${MAX_RECORD_CHARACTERS} characters${hint}`, this.firstLine);
  }

  end(): CopyRecord[] {
    if (this.isQuoted) throw badCopy("A quoted value is never closed", this.firstLine);
    return this.unfinished === "" ? [] : [{ text: this.unfinished, line: this.firstLine }];
  }
}

/** Only a value without quotes can be NULL. */
function csvCells(text: string, { delimiter, quote, escape: escaper, null: nullText }: CopyFormat): TextCell[] {
  const cells: TextCell[] = [];
  let [cell, start, isQuoted, hadQuotes] = ["", 0, false, false];
  for (let index = 0; index <= text.length; index++) {
    const character = text[index];
    const escapes = isQuoted && character === escaper && (text[index + 1] === quote || text[index + 1] === escaper);
    const ends = character === undefined || (!isQuoted && character === delimiter);
    if (!escapes && !ends && character !== quote) continue;
    cell += text.slice(start, index);
    start = index + 1;
    if (escapes) index++;
    else if (!ends) [isQuoted, hadQuotes] = [!isQuoted, true];
    else {
      cells.push(!hadQuotes && cell === nullText ? null : cell);
      [cell, hadQuotes] = ["", false];
    }
  }
  return cells;
}

function textCells(text: string, { delimiter, null: nullText }: CopyFormat): TextCell[] {
  const cells: TextCell[] = [];
  for (let [index, start] = [0, 0]; index <= text.length; index++) {
    if (text[index] === "\\" && index + 1 < text.length) index++;
    else if (index === text.length || text[index] === delimiter) {
      const written = text.slice(start, index);
      cells.push(written === nullText ? null : unescapeCell(written));
      start = index + 1;
    }
  }
  return cells;
}

export function cellsOf(text: string, format: CopyFormat): TextCell[] {
  if (text.includes(format.csv ? format.quote : "\\")) return (format.csv ? csvCells : textCells)(text, format);
  return text.split(format.delimiter).map((cell) => (cell === format.null ? null : cell));
}
