import type { WriteStream } from "node:tty";
import { escapeControls, widthOf } from "../../client/terminal-text.ts";
import type { EditBuffer } from "./edit-buffer.ts";

const CONTINUATION = "-> ";
const LINE_BREAK = "\r\n";

interface Layout {
  /** One for each row of the terminal. A row that is full has no line break: the terminal wraps it. */
  readonly rows: readonly string[];
  readonly cursor: { readonly row: number; readonly column: number };
}

const toDisplayText = (text: string): string => escapeControls(text).replaceAll("\t", "    ");

function layOut(prompt: string, buffer: EditBuffer, width: number): Layout {
  const rows: string[] = [];
  let row = "";
  let used = 0;
  let cursor = { row: 0, column: 0 };
  const endRow = (ending: string): void => {
    rows.push(row + ending);
    row = "";
    used = 0;
  };
  const put = (text: string): void => {
    for (const character of toDisplayText(text)) {
      const needed = widthOf(character);
      if (used + needed > width) endRow(" ".repeat(Math.max(0, width - used)));
      row += character;
      used += needed;
    }
  };
  for (const [index, line] of buffer.lines.entries()) {
    if (index > 0) endRow(LINE_BREAK);
    put(index === 0 ? prompt : CONTINUATION.padStart(widthOf(prompt)));
    const hasCursor = index === buffer.above.length;
    put(hasCursor ? buffer.left : line);
    if (!hasCursor) continue;
    // The terminal wraps only when another character comes, so a space is written and taken back.
    if (used === width) endRow(buffer.right === "" ? " \r" : "");
    cursor = { row: rows.length, column: used };
    put(buffer.right);
  }
  endRow("");
  return { rows, cursor };
}

const up = (rows: number): string => (rows > 0 ? `\x1b[${rows}A` : "");
const toColumn = (column: number): string => `\x1b[${column + 1}G`;
const CLEAR_BELOW = "\x1b[J";

/** Keeps the terminal showing a buffer, with its cursor. */
export class BufferDisplay {
  private readonly output: WriteStream;
  /** What is on the screen, and the row of it that has the cursor. */
  private shown = { text: "", cursorRow: 0, isAtEnd: true };

  constructor(output: WriteStream) {
    this.output = output;
  }

  /** If the buffer is taller than the screen, draws the part around the cursor. */
  draw(prompt: string, buffer: EditBuffer, height = this.output.rows || Infinity): void {
    const { rows, cursor } = layOut(prompt, buffer, this.output.columns || Infinity);
    const first = Math.max(0, Math.min(rows.length - height, cursor.row - Math.floor(height / 2)));
    const window = rows.slice(first, first + height);
    const text = window.join("").replace(/\r\n$/, "");
    const before = this.shown;
    const cursorRow = cursor.row - first;
    const { isAtEnd } = buffer;
    this.shown = { text, cursorRow, isAtEnd };
    // Plain typing is only echoed, which does not flicker, and suits a terminal that knows no escapes.
    if (before.isAtEnd && isAtEnd && text.startsWith(before.text)) this.output.write(text.slice(before.text.length));
    else {
      const toCursor = up(window.length - 1 - cursorRow) + toColumn(cursor.column);
      this.output.write(`${up(before.cursorRow)}${toColumn(0)}${CLEAR_BELOW}${text}${toCursor}`);
    }
  }

  /** After a resize, the terminal has rewrapped its lines. */
  handleResize(prompt: string, buffer: EditBuffer): void {
    const { cursor } = layOut(prompt, buffer, this.output.columns || Infinity);
    this.shown = { ...this.shown, cursorRow: cursor.row, isAtEnd: false };
    this.draw(prompt, buffer);
  }

  /** Leaves the whole buffer on the screen, and writes `after` it. The next is drawn from there. */
  leave(prompt: string, whole: EditBuffer, after: string): void {
    this.draw(prompt, whole, Infinity);
    this.output.write(after);
    this.shown = { text: "", cursorRow: 0, isAtEnd: true };
  }
}
