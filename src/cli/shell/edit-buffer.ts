/** The text being typed, and the cursor in it. */

/** Takes the text on one side of the cursor, and returns how far the cursor moves into it. */
export type Motion = (text: string) => number;

const length = (pattern: RegExp, text: string): number => pattern.exec(text)?.[0].length ?? 0;

/** A pattern that is anchored at the end is tried from every place, so it gets only this much of a long line. */
const MAX_LOOKBEHIND = 200;

export const BACK = {
  character: (text) => length(/\P{M}?\p{M}*$/u, text.slice(-MAX_LOOKBEHIND)),
  word: (text) => length(/[\p{L}\p{N}\p{M}_]*[^\p{L}\p{N}\p{M}_]*$/u, text.slice(-MAX_LOOKBEHIND)),
  line: (text) => text.length,
} satisfies Record<string, Motion>;

export const FORWARD = {
  character: (text) => length(/^.\p{M}*/su, text),
  word: (text) => length(/^[^\p{L}\p{N}\p{M}_]*[\p{L}\p{N}\p{M}_]*/u, text),
  line: (text) => text.length,
} satisfies Record<string, Motion>;

export class EditBuffer {
  /** The lines above and below the cursor's, and that line on each side of the cursor. */
  readonly above: string[];
  readonly below: string[] = [];
  left: string;
  right = "";

  constructor(text = "") {
    this.above = text.split("\n");
    this.left = this.above.pop() ?? "";
  }

  get lines(): string[] {
    return [...this.above, this.left + this.right, ...this.below];
  }

  get text(): string {
    return this.lines.join("\n");
  }

  get isAtEnd(): boolean {
    return this.right === "" && this.below.length === 0;
  }

  insert(text: string): void {
    for (const [index, line] of text.split("\n").entries()) {
      if (index > 0) this.above.push(this.left);
      this.left = index > 0 ? line : this.left + line;
    }
  }

  /** Gives what was deleted. At the start of a line, that is the line break. */
  deleteBack(motion: Motion): string {
    if (this.left === "" && this.above.length > 0) {
      this.left = this.above.pop() ?? "";
      return "\n";
    }
    const cut = this.left.length - motion(this.left);
    const deleted = this.left.slice(cut);
    this.left = this.left.slice(0, cut);
    return deleted;
  }

  deleteForward(motion: Motion): string {
    if (this.right === "" && this.below.length > 0) {
      this.right = this.below.shift() ?? "";
      return "\n";
    }
    const deleted = this.right.slice(0, motion(this.right));
    this.right = this.right.slice(deleted.length);
    return deleted;
  }

  moveBack(motion: Motion): void {
    const passed = this.deleteBack(motion);
    if (passed === "\n") this.below.unshift(this.right);
    this.right = passed === "\n" ? "" : passed + this.right;
  }

  moveForward(motion: Motion): void {
    this.insert(this.deleteForward(motion));
  }

  /** Puts the cursor after this many characters of its line, or at its end. */
  moveToColumn(column: number): void {
    const characters = [...(this.left + this.right)];
    this.left = characters.slice(0, column).join("");
    this.right = characters.slice(column).join("");
  }

  /** False if there is no line in that direction. */
  moveToLine(direction: "up" | "down"): boolean {
    const line = this.left + this.right;
    const column = [...this.left].length;
    const next = direction === "up" ? this.above.pop() : this.below.shift();
    if (next === undefined) return false;
    if (direction === "up") this.below.unshift(line);
    else this.above.push(line);
    this.left = "";
    this.right = next;
    this.moveToColumn(column);
    return true;
  }
}
