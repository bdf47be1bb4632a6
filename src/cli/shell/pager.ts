import { type ChildProcessByStdio, spawn } from "node:child_process";
import type { Writable } from "node:stream";
import { escapeControls } from "../../client/terminal-text.ts";
import { type Sink, standardOutput, writeTo } from "../output/sink.ts";

/** What a shell exits with when it cannot find the command. */
const NOT_FOUND = 127;
/** A pipe takes up to 1 MB that nobody reads, so no more than that needs keeping for a missing pager. */
const MAX_HELD = 2 ** 20;

const pagerCommand = (): string =>
  process.env.SKEIN_PAGER ?? process.env.PAGER ?? (process.platform === "win32" ? "more" : "less -FX");

function startPager(command: string): { input: Writable; exit: Promise<number | null> } {
  const child: ChildProcessByStdio<Writable, null, null> = spawn(command, {
    shell: true,
    stdio: ["pipe", "inherit", "inherit"],
  });
  // The user may quit the pager before it has read everything.
  child.stdin.on("error", () => {});
  const exit = new Promise<number | null>((resolve) => child.on("error", () => resolve(NOT_FOUND)).on("exit", resolve));
  return { input: child.stdin, exit };
}

/** Holds a result back until it is known to fit the screen; one that does not goes to the user's pager. */
export function pagedOutput(): Sink {
  const command = pagerCommand();
  if (!process.stdout.isTTY || !process.stdout.rows || command === "") return standardOutput;
  let held = "";
  let pager: ReturnType<typeof startPager> | undefined;
  let missing = false;

  /** Without the pager, what it was given goes straight to the terminal. */
  async function fallBack(): Promise<void> {
    missing = (await pager?.exit) === NOT_FOUND;
    if (missing) await standardOutput.write(held);
  }

  return {
    async write(text) {
      if (missing) return standardOutput.write(text);
      if (held.length < MAX_HELD) held += text;
      if (!pager && held.length < MAX_HELD && held.split("\n").length < process.stdout.rows) return true;
      const unsent = pager ? text : held;
      pager ??= startPager(command);
      if (await writeTo(pager.input, escapeControls(unsent))) return true;
      await fallBack();
      return missing;
    },
    async end() {
      if (!pager) await standardOutput.write(held);
      pager?.input.end();
      if (!missing) await fallBack();
    },
  };
}
