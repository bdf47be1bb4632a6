import { constants } from "node:os";
import { SkeinError } from "../types/errors.ts";

/**
 * Runs `work` with a signal that aborts at the first of the process signals. A second one ends the process as usual.
 * Gives the exit code that a shell would report for the signal, if one came.
 */
export async function withInterrupts(
  names: readonly NodeJS.Signals[],
  work: (signal: AbortSignal) => Promise<void>,
): Promise<number | undefined> {
  const controller = new AbortController();
  let exitCode: number | undefined;
  const stopListening = (): void => {
    for (const name of names) process.off(name, interrupt);
  };
  const interrupt = (name: NodeJS.Signals): void => {
    stopListening();
    exitCode = 128 + constants.signals[name];
    controller.abort(new SkeinError("USER_CANCELED", "Query was canceled"));
  };
  for (const name of names) process.on(name, interrupt);
  try {
    await work(controller.signal);
  } finally {
    stopListening();
  }
  return exitCode;
}

export const ENDING_SIGNALS: readonly NodeJS.Signals[] = ["SIGINT", "SIGTERM"];
