import { readFileSync } from "node:fs";
import { SkeinError } from "../types/errors.ts";

const CAUSES: Readonly<Record<string, string>> = {
  ENOENT: "there is no such file",
  EISDIR: "it is a folder",
  ERR_ENCODING_INVALID_ENCODED_DATA: "it is not UTF-8 text. Save it as UTF-8",
};

/** The text of a UTF-8 file, without a byte order mark, and with plain line ends if it was saved with CRLF. */
export function fileText(name: string, read: () => Uint8Array = () => readFileSync(name)): string {
  try {
    const text = new TextDecoder("utf-8", { fatal: true }).decode(read());
    // Where only some lines end so, the carriage returns are content.
    return /(?<!\r)\n/.test(text) ? text : text.replaceAll("\r\n", "\n");
  } catch (error) {
    const { code = "", message } = error as NodeJS.ErrnoException;
    throw new SkeinError("GENERIC_USER_ERROR", `Cannot read ${name}: ${CAUSES[code] ?? message}`);
  }
}
