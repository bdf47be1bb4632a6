import { type Context, createContext, runInContext } from "node:vm";
import { SkeinError } from "../types/errors.ts";

let context: Context | undefined;

/** Runs synchronous work, and stops it after a time. Only `vm` can stop a regular expression that is backtracking. */
export function withinTimeLimit(milliseconds: number, what: string, work: () => void): void {
  context ??= createContext();
  context.work = work;
  try {
    runInContext("work()", context, { timeout: milliseconds });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ERR_SCRIPT_EXECUTION_TIMEOUT") throw error;
    throw new SkeinError("EXCEEDED_TIME_LIMIT", `${what} took more than ${milliseconds / 1000} s`);
  } finally {
    context.work = undefined;
  }
}
