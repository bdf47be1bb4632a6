import type { Writable } from "node:stream";
import { escapeControls } from "../../client/terminal-text.ts";
import { SkeinError } from "../../types/errors.ts";

/** Where one result's text goes. */
export interface Sink {
  /** Resolves when the reader has room for more, or with false if the reader has gone. */
  write(text: string): Promise<boolean>;
  end(): Promise<void>;
}

const READER_GONE = ["EPIPE", "ECONNRESET", "ERR_STREAM_DESTROYED"];

/** The stream needs an error listener of its own, or Node also throws what is reported here. */
export function writeTo(stream: Writable, text: string): Promise<boolean> {
  return new Promise((resolve, reject) => {
    stream.write(text, (error?: NodeJS.ErrnoException | null) => {
      if (!error || READER_GONE.includes(error.code ?? "")) resolve(!error);
      else reject(new SkeinError("STORAGE_ERROR", `Cannot write the output: ${error.message}`));
    });
  });
}

export const standardOutput: Sink = {
  write: (text) => writeTo(process.stdout, process.stdout.isTTY ? escapeControls(text) : text),
  end: async () => {},
};

/** Undefined when the output is not a terminal, or is one that does not know its size. */
export const terminalWidth = (): number | undefined => (process.stdout.isTTY && process.stdout.columns) || undefined;
