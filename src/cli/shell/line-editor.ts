import { emitKeypressEvents, type Key } from "node:readline";
import { widthOf } from "../../client/terminal-text.ts";
import { BufferDisplay } from "./buffer-display.ts";
import { BACK, EditBuffer, FORWARD } from "./edit-buffer.ts";
import { HistorySearch, type ShellHistory } from "./history.ts";

export type EditorInput =
  { readonly kind: "text"; readonly text: string } | { readonly kind: "interrupt" } | { readonly kind: "end" };

export interface EditorHooks {
  /** Whether Enter runs these lines, and does not start another. */
  isComplete(lines: readonly string[]): boolean;
  /** The candidates for the word before the cursor, and that word. */
  complete(before: string, after: string): Promise<[string[], string]>;
}

const END_OF_INPUT: Key = { name: "eof" };
const CLEAR_SCREEN = "\x1b[H\x1b[2J";
const MAX_LISTED = 100;

const MOVES: Readonly<Record<string, (buffer: EditBuffer) => void>> = {
  left: (buffer) => buffer.moveBack(BACK.character),
  right: (buffer) => buffer.moveForward(FORWARD.character),
  "ctrl-left": (buffer) => buffer.moveBack(BACK.word),
  "ctrl-right": (buffer) => buffer.moveForward(FORWARD.word),
  home: (buffer) => buffer.moveToColumn(0),
  end: (buffer) => buffer.moveToColumn(Infinity),
  backspace: (buffer) => buffer.deleteBack(BACK.character),
  delete: (buffer) => buffer.deleteForward(FORWARD.character),
  "alt-return": (buffer) => buffer.insert("\n"),
};

/** As in readline, Ctrl-Y yanks the text that the last of these killed. */
const KILLS: Readonly<Record<string, (buffer: EditBuffer) => string>> = {
  "ctrl-w": (buffer) => buffer.deleteBack(BACK.word),
  "alt-d": (buffer) => buffer.deleteForward(FORWARD.word),
  "ctrl-u": (buffer) => buffer.deleteBack(BACK.line),
  "ctrl-k": (buffer) => buffer.deleteForward(FORWARD.line),
};

const KEY_ALIASES: Readonly<Record<string, string>> = {
  "ctrl-b": "left",
  "ctrl-f": "right",
  "ctrl-p": "up",
  "ctrl-n": "down",
  "ctrl-a": "home",
  "ctrl-e": "end",
  "alt-b": "ctrl-left",
  "alt-left": "ctrl-left",
  "alt-f": "ctrl-right",
  "alt-right": "ctrl-right",
  "alt-backspace": "ctrl-w",
  enter: "return",
};

function nameOf({ ctrl, meta, name }: Key): string {
  const chord = `${ctrl ? "ctrl-" : meta ? "alt-" : ""}${name}`;
  return KEY_ALIASES[chord] ?? chord;
}

function commonPrefix([first = "", ...others]: readonly string[]): string {
  let common = first;
  for (const other of others) while (!other.startsWith(common)) common = common.slice(0, -1);
  return common;
}

function formatColumns(words: readonly string[], width: number): string {
  const shown = words.length > MAX_LISTED ? [...words.slice(0, MAX_LISTED), "..."] : words;
  const cell = 2 + Math.max(...shown.map(widthOf));
  const perRow = Math.max(1, Math.floor(width / cell));
  const separatorAfter = (word: string, index: number): string =>
    (index + 1) % perRow === 0 || index === shown.length - 1 ? "\n" : " ".repeat(cell - widthOf(word));
  return shown.map((word, index) => word + separatorAfter(word, index)).join("");
}

/** Edits a statement of many lines as one text, which Node's readline cannot. */
export class LineEditor {
  private readonly output = process.stdout.isTTY ? process.stdout : process.stderr;
  private readonly display = new BufferDisplay(this.output);
  private readonly history: ShellHistory;
  private readonly language: EditorHooks;
  /** A paste brings many keys at once. The next to handle is at `taken`. */
  private keys: Key[] = [];
  private taken = 0;
  private wake = (): void => {};
  private prompt = "";
  private buffer = new EditBuffer();
  private search: HistorySearch | undefined;
  private killedText = "";

  constructor(history: ShellHistory, language: EditorHooks) {
    this.history = history;
    this.language = language;
    let previous: Key | undefined;
    const push = (key: Key): void => {
      if (key.name !== "enter" || previous?.name !== "return") this.keys.push(key);
      previous = key;
      this.wake();
    };
    emitKeypressEvents(process.stdin);
    process.stdin.on("keypress", (_, key: Key) => push(key));
    for (const event of ["end", "error"]) process.stdin.on(event, () => push(END_OF_INPUT));
  }

  /** Between reads it lets go of the terminal, so that keys go to the pager, and Ctrl-C is a signal. */
  async read(prompt: string): Promise<EditorInput> {
    this.prompt = prompt;
    this.buffer = new EditBuffer();
    this.search = undefined;
    const onResize = (): void => this.display.handleResize(prompt, this.buffer);
    this.output.on("resize", onResize);
    process.stdin.setRawMode(true).resume();
    try {
      for (;;) {
        const typed = await this.handleKey(await this.nextKey());
        if (!typed) continue;
        this.leave(typed.kind === "interrupt" ? "^C\n" : "\n");
        return typed;
      }
    } finally {
      this.output.off("resize", onResize);
      process.stdin.setRawMode(false).pause();
    }
  }

  /** Discards pasted input that has not run yet. */
  discardTypedAhead(): void {
    this.keys = this.keys.filter((key) => key === END_OF_INPUT);
    this.taken = 0;
  }

  private async nextKey(): Promise<Key> {
    for (;;) {
      const key = this.keys[this.taken++];
      if (key) return key;
      this.keys = [];
      this.taken = 0;
      this.display.draw(this.prompt, this.buffer);
      await new Promise<void>((resolve) => {
        this.wake = resolve;
      });
    }
  }

  private async handleKey(key: Key): Promise<EditorInput | undefined> {
    const name = nameOf(key);
    const { buffer } = this;
    if (name === "up" || name === "down" || name === "ctrl-r") return void this.browse(name);
    this.search = undefined;
    switch (name) {
      case "eof":
        return { kind: "end" };
      case "ctrl-c":
        return { kind: "interrupt" };
      case "ctrl-d":
        return buffer.text === "" ? { kind: "end" } : void buffer.deleteForward(FORWARD.character);
      case "return":
        return this.language.isComplete(buffer.lines) ? { kind: "text", text: buffer.text } : void buffer.insert("\n");
      case "tab":
        // With more keys behind it, it was pasted.
        return void (this.taken < this.keys.length ? buffer.insert("\t") : await this.complete());
      case "ctrl-y":
        return void buffer.insert(this.killedText);
      case "ctrl-l":
        return void this.leave(CLEAR_SCREEN);
      case "ctrl-z":
        return void this.suspend();
    }
    this.killedText = KILLS[name]?.(buffer) || this.killedText;
    MOVES[name]?.(buffer);
    if (/^\P{Cc}+$/u.test(key.sequence ?? "")) buffer.insert(key.sequence ?? "");
    return undefined;
  }

  /** Up and Down move between the buffer's lines; past them, or during a history search, they move in the history. */
  private browse(key: "up" | "down" | "ctrl-r"): void {
    if (!this.search && key !== "ctrl-r" && (this.buffer.moveToLine(key) || key === "down")) return;
    this.search ??= new HistorySearch(this.history, this.buffer.text, key === "ctrl-r");
    const text = this.search.step(key === "down" ? -1 : 1);
    if (text !== undefined) this.buffer = new EditBuffer(text);
    else if (key !== "ctrl-r" && this.buffer.moveToLine(key)) this.search = undefined;
  }

  private async complete(): Promise<void> {
    const { buffer } = this;
    const before = [...buffer.above, buffer.left].join("\n");
    const after = [buffer.right, ...buffer.below].join("\n");
    const [candidates, word] = await this.language.complete(before, after);
    const addition = commonPrefix(candidates).slice(word.length);
    buffer.insert(addition);
    if (addition === "" && candidates.length > 1)
      this.leave(`\n${formatColumns(candidates, this.output.columns || 80)}`);
  }

  /** As the terminal would do, were it not in raw mode. The call returns when the job is continued. */
  private suspend(): void {
    if (process.platform === "win32") return;
    this.leave("\n");
    process.stdin.setRawMode(false);
    process.kill(0, "SIGTSTP");
    process.stdin.setRawMode(true);
  }

  private leave(after: string): void {
    this.display.leave(this.prompt, new EditBuffer(this.buffer.text), after);
  }
}
