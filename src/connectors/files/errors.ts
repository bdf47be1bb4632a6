import { readerFault } from "../../formats/faults.ts";
import { SkeinError } from "../../types/errors.ts";
import { OPTIONS_EXTENSION } from "./layout.ts";

/** Failures of these kinds are not the file's fault. */
const UNRELATED =
  /^(USER_CANCELED|ABANDONED_QUERY|EXCEEDED_|GENERIC_INSUFFICIENT|SERVER_SHUTTING_DOWN|PERMISSION_DENIED)/;

/** Runs `read`, and blames the file at `path` if it fails. The message does not say where the catalog's folder is. */
export async function namingFile<T>(path: string, localPath: string, read: () => Promise<T>): Promise<T> {
  try {
    return await read();
  } catch (error) {
    if (!(error instanceof SkeinError) || UNRELATED.test(error.errorName)) throw error;
    const { problem, remedy } = readerFault(error);
    const advice = remedy ? `. Mend the file, or in the table's ${OPTIONS_EXTENSION} file set ${remedy}` : "";
    const message = `Cannot read ${path}: ${problem.replaceAll(localPath, path)}${advice}`;
    throw new SkeinError("CORRUPT_FILE", message, undefined, { cause: error });
  }
}
