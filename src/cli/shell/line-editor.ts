import { type CompleterResult, createInterface, type Interface } from "node:readline";
import { HISTORY_SIZE, type History } from "./history.ts";

export type Typed = { readonly kind: "line"; readonly text: string } | { readonly kind: "interrupt" | "end" };
export type Complete = (before: string, after: string) => Promise<CompleterResult>;

/** Reads lines from the terminal. Between reads it lets go of the terminal, for the pager and for Ctrl-C. */
export class LineEditor {
  private readonly readline: Interface;
  private readonly history: History;
  /** A paste brings many lines at once. */
  private readonly queue: Typed[] = [];
  /** The array that readline recalls from, to which it adds single lines. */
  private readonly recalled: string[] = [];
  private wake = (): void => {};

  constructor(history: History, complete: Complete) {
    this.history = history;
    const output = process.stdout.isTTY ? process.stdout : process.stderr;
    this.readline = createInterface({
      input: process.stdin,
      output,
      history: this.recalled,
      historySize: HISTORY_SIZE,
      completer: (before, done) => {
        complete(before, this.readline.line.slice(before.length)).then((result) => done(null, result), done);
      },
    });
    this.readline.on("line", (text) => this.push({ kind: "line", text }));
    this.readline.on("close", () => this.push({ kind: "end" }));
    this.readline.on("SIGCONT", () => this.readline.prompt(true));
    this.readline.on("SIGINT", () => {
      this.readline.write(null, { ctrl: true, name: "e" });
      output.write("^C\n");
      Object.assign(this.readline, { line: "", cursor: 0, prevRows: 0 });
      this.push({ kind: "interrupt" });
    });
  }

  async read(prompt: string): Promise<Typed> {
    for (;;) {
      const typed = this.queue.shift();
      if (typed) return typed;
      this.recalled.splice(0, Infinity, ...this.history.entries);
      process.stdin.setRawMode(true).resume();
      this.readline.setPrompt(prompt);
      this.readline.prompt(true);
      await new Promise<void>((resolve) => {
        this.wake = resolve;
      });
    }
  }

  /** Until the next read, keys go to whoever else reads the terminal, and Ctrl-C is a signal. */
  release(): void {
    process.stdin.setRawMode(false).pause();
  }

  /** Forgets pasted lines that have not run. */
  discardTypedAhead(): void {
    this.queue.splice(0, Infinity, ...this.queue.filter(({ kind }) => kind === "end"));
  }

  close(): void {
    this.readline.close();
  }

  private push(typed: Typed): void {
    this.queue.push(typed);
    this.wake();
  }
}
