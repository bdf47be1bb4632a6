import type { Client, ResultPage } from "../client/client.ts";
import { describeError, type ScriptSource } from "../client/error-text.ts";
import { asSkeinError, SkeinError } from "../types/errors.ts";
import { actionOf } from "./commands.ts";
import type { Input } from "./input.ts";
import type { OutputFormat } from "./output/formats.ts";
import { printResult } from "./output/result.ts";
import { standardOutput } from "./output/sink.ts";

export interface ScriptOptions {
  readonly client: Client;
  readonly signal: AbortSignal;
  readonly print: (pages: AsyncIterable<ResultPage>) => Promise<void>;
}

export type ScriptStatus = "done" | "failed" | "quit";

export const plainPrinter =
  (format: OutputFormat): ScriptOptions["print"] =>
  (pages) =>
    printResult(pages, format, standardOutput);

/** Runs the inputs in order, up to the first that fails, and reports that one. */
export async function runInputs(
  inputs: Iterable<Input>,
  source: ScriptSource,
  options: ScriptOptions,
): Promise<ScriptStatus> {
  const { client, signal, print } = options;
  for (const input of inputs) {
    let ranCommand = false;
    try {
      const action = actionOf(input);
      ranCommand = input.kind === "command";
      if (action.kind === "quit") return "quit";
      if (action.kind === "print") await standardOutput.write(action.text);
      else await print(client.execute(action.sql, { origin: input.at, signal }));
    } catch (thrown) {
      const error = asSkeinError(thrown);
      // A position in a command's SQL means nothing to the user, but a file's reader always needs the statement.
      const place = ranCommand || (source.file !== undefined && !error.position) ? input.at : error.position;
      process.stderr.write(describeError(new SkeinError(error.errorName, error.reason, place), source));
      return "failed";
    }
  }
  return "done";
}
