/** UTF-8 files as lines, decompressed by the same reader that will read their rows. */
import type { Kernel } from "../../kernel/kernel.ts";
import { quotePath, quoteText } from "../../kernel/relations.ts";
import type { Compression } from "../format.ts";

export interface LineSource {
  readonly path: string;
  readonly compression: Compression;
}

/** One column, with a delimiter that text does not hold. An empty line is NULL. */
export const linesOf = ({ path, compression }: LineSource): string => `read_csv(${quotePath(path)},
  columns = {line: 'VARCHAR'}, delim = '\x1c\x1d\x1e\x1f', quote = '', escape = '', header = false, auto_detect = false,
  strict_mode = false, parallel = false, hive_partitioning = false, buffer_size = 4000000, max_line_size = 2000000,
  compression = '${compression}')`;

/** The first lines, until they make up `length` characters. */
export async function readLines(
  kernel: Kernel,
  source: LineSource,
  length: number,
  signal: AbortSignal,
): Promise<{ lines: string[]; isWhole: boolean }> {
  const lines: string[] = [];
  let read = 0;
  for await (const batch of kernel.stream(`SELECT coalesce(line, '') FROM ${linesOf(source)}`, { signal })) {
    for (const line of batch) {
      // However wide the rows, a header and a few of them are needed.
      if (read > length && lines.length > 8) return { lines, isWhole: false };
      lines.push(line);
      read += line.length + 1;
    }
  }
  return { lines, isWhole: true };
}

/** Whether a line holds nothing but delimiters, quotes and spaces. */
export async function hasBlankLine(
  kernel: Kernel,
  source: LineSource,
  delimiter: string,
  signal: AbortSignal,
): Promise<boolean> {
  const isBlank = `line IS NULL OR regexp_full_match(line, ${quoteText(`[${delimiter}"\\s]*`)})`;
  return (await kernel.run(`SELECT 1 FROM ${linesOf(source)} WHERE ${isBlank} LIMIT 1`, { signal })).length > 0;
}
