/** Splits lines of CSV into records and cells: for schema inference, and for COPY FROM STDIN. */
import type { Quoting } from "./reader.ts";

export interface CsvSyntax {
  readonly delimiter: string;
  /** Absent if quotes mean nothing. */
  readonly quote?: string;
  /** Within quotes, makes a following quote or escape plain text. It may be the quote itself. */
  readonly escape?: string;
  /**
   * PostgreSQL lets any part of a cell be quoted. For the kernel's reader, a quote counts only at the start of a cell
   * or after one space, and only spaces may follow the closing one.
   */
  readonly quotesAnywhere: boolean;
}

export interface CsvRecord {
  /** Where it starts, from 1. */
  readonly line: number;
  readonly cells: readonly string[];
  /** For each cell, whether it had quotes. Absent if the record has none. */
  readonly isQuoted?: readonly boolean[];
  /** A quoted value that never ends, or that has more text behind it. No record follows this one. */
  readonly fault?: "unclosed" | "stray";
}

interface PartialRecord {
  readonly line: number;
  readonly cells: string[];
  readonly isQuoted: boolean[];
  /** The current cell so far, once a quote has been opened in it. */
  value?: string;
}

export const isFilled = (cell: string | undefined): cell is string => cell !== undefined && cell.trim() !== "";

export const isBlank = ({ cells, fault }: CsvRecord): boolean => !fault && !cells.some(isFilled);

/** Takes one line at a time. */
export class CsvSplitter {
  private readonly syntax: CsvSyntax;
  /** The record whose last line ended within quotes. */
  private unclosed: PartialRecord | undefined;

  constructor(syntax: CsvSyntax) {
    this.syntax = syntax;
  }

  /** The record that ends with this line. Undefined if a quoted value goes on, which then holds `lineEnd`. */
  add(text: string, line: number, lineEnd: string): CsvRecord | undefined {
    const { delimiter, quote, quotesAnywhere } = this.syntax;
    if (!this.unclosed && !(quote && text.includes(quote))) return { line, cells: text.split(delimiter) };
    const record = this.unclosed ?? { line, cells: [], isQuoted: [] };
    let at = this.unclosed ? this.readQuoted(record, text, 0) : 0;
    let cellEnd = -1;
    this.unclosed = undefined;
    while (at !== undefined) {
      if (at > text.length) return record;
      if (cellEnd < at) cellEnd = text.indexOf(delimiter, at);
      if (cellEnd < 0) cellEnd = text.length;
      const rest = text.slice(at, cellEnd);
      const opening = quote ? rest.indexOf(quote) : -1;
      const startsCell = record.value === undefined && (opening === 0 || (opening === 1 && rest[0] === " "));
      if (quotesAnywhere ? opening >= 0 : startsCell) {
        record.value = quotesAnywhere ? (record.value ?? "") + rest.slice(0, opening) : "";
        at = this.readQuoted(record, text, at + opening + 1);
        continue;
      }
      const { value } = record;
      if (value !== undefined && !quotesAnywhere && /[^ ]/.test(rest)) return { ...record, fault: "stray" };
      record.cells.push(quotesAnywhere ? (value ?? "") + rest : (value ?? rest));
      record.isQuoted.push(value !== undefined);
      record.value = undefined;
      at = cellEnd + 1;
    }
    record.value += lineEnd;
    this.unclosed = record;
    return undefined;
  }

  /** The record whose quoted value is still open at the end of the input, if there is one. */
  end(): CsvRecord | undefined {
    return this.unclosed && { ...this.unclosed, fault: "unclosed" };
  }

  /** Appends quoted text to the record's value. Returns the place after the closing quote, if this line has it. */
  private readQuoted(record: PartialRecord, text: string, from: number): number | undefined {
    const { quote, escape: escaper } = this.syntax;
    let start = from;
    for (let at = from; at < text.length; at++) {
      const isEscape = text[at] === escaper && (text[at + 1] === quote || text[at + 1] === escaper);
      if (!isEscape && text[at] !== quote) continue;
      record.value += text.slice(start, at);
      start = ++at;
      if (!isEscape) return start;
    }
    record.value += text.slice(start);
    return undefined;
  }
}

const QUOTES: Readonly<Record<Quoting, Pick<CsvSyntax, "quote" | "escape">>> = {
  double: { quote: '"', escape: '"' },
  backslash: { quote: '"', escape: "\\" },
  none: {},
};

/** Splits the first lines of a file as the kernel's reader will. */
export function* splitRecords(lines: readonly string[], delimiter: string, quoting: Quoting): Generator<CsvRecord> {
  const splitter = new CsvSplitter({ delimiter, ...QUOTES[quoting], quotesAnywhere: false });
  for (const [index, text] of lines.entries()) {
    const record = splitter.add(text, index + 1, "\n");
    if (record) yield record;
    if (record?.fault) return;
  }
  const unclosed = splitter.end();
  if (unclosed) yield unclosed;
}
