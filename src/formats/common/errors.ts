/** The errors of the kernel's readers, in users' terms. */
import { SkeinError } from "../../types/errors.ts";
import { OPTIONS_EXTENSION } from "./file-names.ts";

interface ReadProblem {
  readonly problem: string;
  /** The option of the table that may resolve it. */
  readonly remedy?: string;
}

const CSV_PROBLEMS: readonly (readonly [RegExp, ReadProblem])[] = [
  [
    /Invalid unicode/,
    { problem: "the text is not UTF-8", remedy: "encoding=windows-1252, encoding=utf-16 or another" },
  ],
  [
    /unterminated quote/,
    { problem: "a quoted value does not end at a delimiter", remedy: "quoting=backslash or quoting=none" },
  ],
  [/Maximum line size/, { problem: "a row is longer than 2MB" }],
  [/reached an invalid state/, { problem: "it mixes kinds of line end, or has a stray quote. Save it with one kind" }],
];

function explainCsvError(message: string): ReadProblem | undefined {
  const [, expected, found] = /Expected Number of Columns: (\d+) Found: (\d+)/.exec(message) ?? [];
  if (expected === undefined) return CSV_PROBLEMS.find(([pattern]) => pattern.test(message))?.[1];
  const problem = `the table has ${expected} columns, but this row has`;
  return Number(found) < Number(expected)
    ? { problem: `${problem} ${found}`, remedy: "short-rows=pad" }
    : { problem: `${problem} more. A value may lack its quotes` };
}

function explainReadError({ reason, cause }: SkeinError): ReadProblem {
  const message = cause instanceof Error ? cause.message : reason;
  const [, next, detail] = /^Malformed JSON .* in (?:line|record\/value) (\d+): (.*?)\./.exec(reason) ?? [];
  // The kernel counts records, not lines, and names the one after the fault.
  if (next) return { problem: `record ${Number(next) - 1} is not valid JSON: ${detail}` };
  const fault = explainCsvError(message) ?? { problem: reason };
  const [, line] = /^CSV Error on Line: (\d+)/.exec(reason) ?? [];
  return line ? { ...fault, problem: `line ${line}: ${fault.problem}` } : fault;
}

/** Failures of these kinds are not the file's fault. */
const UNRELATED =
  /^(USER_CANCELED|ABANDONED_QUERY|EXCEEDED_|GENERIC_INSUFFICIENT|SERVER_SHUTTING_DOWN|PERMISSION_DENIED)/;

/** Runs `read`, and blames the file at `path` if it fails. The message does not say where the catalog's folder is. */
export async function withFileErrors<T>(path: string, localPath: string, read: () => Promise<T>): Promise<T> {
  try {
    return await read();
  } catch (error) {
    if (!(error instanceof SkeinError) || UNRELATED.test(error.errorName)) throw error;
    const { problem, remedy } = explainReadError(error);
    const advice = remedy ? `. Mend the file, or in the table's ${OPTIONS_EXTENSION} file set ${remedy}` : "";
    const message = `Cannot read ${path}: ${problem.replaceAll(localPath, path)}${advice}`;
    throw new SkeinError("CORRUPT_FILE", message, undefined, { cause: error });
  }
}
