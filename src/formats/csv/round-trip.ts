/** A CSV file that COPY wrote may look like one with blank rows, a total or a second header. Options then say that it has none. */

import type { Kernel } from "../../kernel/kernel.ts";
import { SkeinError } from "../../types/errors.ts";
import { hasBlankLine, type LineSource, readLines } from "../common/lines.ts";
import { inferSchema } from "./infer-schema.ts";
import { parseOptions } from "./options.ts";
import { sampleLength } from "./sample.ts";

export const EXACT_OPTIONS = ["header-line=1", "data-line=2", "blank-rows=keep", "total-rows=keep"];

/** Whether the file would be refused or misread without `EXACT_OPTIONS`. */
export async function needsOptions(
  kernel: Kernel,
  source: LineSource,
  { name, delimiter, width }: { name: string; delimiter: string; width: number },
  signal: AbortSignal,
): Promise<boolean> {
  try {
    const { lines, isWhole } = await readLines(kernel, source, sampleLength(0), signal);
    const { dialect } = inferSchema({ path: name, lines, isWhole, bytes: 0 }, parseOptions(name, ""));
    if (dialect.delimiter !== delimiter || dialect.skip !== 1 || dialect.width !== width) return true;
    return await hasBlankLine(kernel, source, delimiter, signal);
  } catch (error) {
    if (error instanceof SkeinError && error.errorName === "CORRUPT_FILE") return true;
    throw error;
  }
}
