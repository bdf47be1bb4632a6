import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { onTestFinished } from "vitest";
import { SKEIN_COMMAND } from "../../bench/server-process.ts";
import { temporaryFolder } from "./temporary-folder.ts";

export interface CommandOptions {
  /** By default, a new empty folder. */
  readonly cwd?: string;
  readonly env?: NodeJS.ProcessEnv;
  readonly input?: string | Uint8Array;
}

export interface Exit {
  readonly code: number | null;
  readonly stdout: string;
  readonly stderr: string;
}

/** Starts the real command. It is ended with the test, at the latest. */
export function startSkein(
  args: readonly string[],
  { cwd = temporaryFolder(), env, input }: CommandOptions = {},
): { child: ChildProcessWithoutNullStreams; exit: Promise<Exit> } {
  const child = spawn(process.execPath, [SKEIN_COMMAND, ...args], { cwd, env: { ...process.env, ...env } });
  onTestFinished(() => void child.kill("SIGKILL"));
  child.stdin.end(input);
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"] as const) {
    child[name].setEncoding("utf8").on("data", (text: string) => {
      output[name] += text;
    });
  }
  return { child, exit: once(child, "close").then(([code]) => ({ code, ...output })) };
}

export const skein = (args: readonly string[], options?: CommandOptions): Promise<Exit> =>
  startSkein(args, options).exit;
