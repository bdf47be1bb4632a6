/** Splits the first lines of a file into cells, as the kernel's reader will, to see how the file is laid out. */
import type { Quoting } from "./reader.ts";

export interface CsvRecord {
  /** Where it starts, from 1. */
  readonly line: number;
  readonly cells: readonly string[];
  /** A quoted value that never ends, or that has more text behind it. No record follows this one. */
  readonly fault?: "unclosed" | "stray";
}

export const isFilled = (cell: string | undefined): cell is string => cell !== undefined && cell.trim() !== "";

export const isBlank = ({ cells, fault }: CsvRecord): boolean => !fault && !cells.some(isFilled);

/** The place of the quote that ends the value whose text starts at `from`, or -1. */
function closingQuote(text: string, from: number, quoting: Quoting): number {
  for (let at = from; at < text.length; at++) {
    if (quoting === "backslash" ? text[at] === "\\" : text[at] === '"' && text[at + 1] === '"') at++;
    else if (text[at] === '"') return at;
  }
  return -1;
}

export function* splitRecords(lines: readonly string[], delimiter: string, quoting: Quoting): Generator<CsvRecord> {
  for (let next = 0; next < lines.length; ) {
    let text = lines[next++] ?? "";
    const line = next;
    if (quoting === "none" || !text.includes('"')) {
      yield { line, cells: text.split(delimiter) };
      continue;
    }
    const cells: string[] = [];
    for (let at = 0; at <= text.length; ) {
      const opening = text[at] === " " && delimiter !== " " ? at + 1 : at;
      let value: string | undefined;
      if (text[opening] === '"') {
        value = "";
        at = opening + 1;
        let closing = closingQuote(text, at, quoting);
        for (; closing < 0; closing = closingQuote(text, at, quoting)) {
          if (next === lines.length) return yield { line, cells, fault: "unclosed" };
          [value, text, at] = [`${value}${text.slice(at)}\n`, lines[next++] ?? "", 0];
        }
        value = (value + text.slice(at, closing)).replace(quoting === "backslash" ? /\\(["\\])/g : /"(")/g, "$1");
        at = closing + 1;
      }
      const found = text.indexOf(delimiter, at);
      const rest = text.slice(at, found < 0 ? text.length : found);
      if (value !== undefined && /[^ ]/.test(rest)) return yield { line, cells, fault: "stray" };
      cells.push(value ?? rest);
      at += rest.length + 1;
    }
    yield { line, cells };
  }
}
