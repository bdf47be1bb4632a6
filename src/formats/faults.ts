/** The complaints of the kernel's CSV and JSON readers, in users' terms. */
import type { SkeinError } from "../types/errors.ts";

interface Fault {
  readonly problem: string;
  /** The option of the table that may settle it. */
  readonly remedy?: string;
}

const CSV_FAULTS: readonly (readonly [RegExp, Fault])[] = [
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

function csvFault(message: string): Fault | undefined {
  const [, expected, found] = /Expected Number of Columns: (\d+) Found: (\d+)/.exec(message) ?? [];
  if (expected === undefined) return CSV_FAULTS.find(([pattern]) => pattern.test(message))?.[1];
  const problem = `the table has ${expected} columns, but this row has`;
  return Number(found) < Number(expected)
    ? { problem: `${problem} ${found}`, remedy: "short-rows=pad" }
    : { problem: `${problem} more. A value may lack its quotes` };
}

export function readerFault({ reason, cause }: SkeinError): Fault {
  const message = cause instanceof Error ? cause.message : reason;
  const [, next, detail] = /^Malformed JSON .* in (?:line|record\/value) (\d+): (.*?)\./.exec(reason) ?? [];
  // The kernel counts records, not lines, and names the one after the fault.
  if (next) return { problem: `record ${Number(next) - 1} is not valid JSON: ${detail}` };
  const fault = csvFault(message) ?? { problem: reason };
  const [, line] = /^CSV Error on Line: (\d+)/.exec(reason) ?? [];
  return line ? { ...fault, problem: `line ${line}: ${fault.problem}` } : fault;
}
