/** Text files as lines, decompressed and decoded by the same reader that will read their rows. */
import type { Kernel } from "../kernel.ts";
import { quotePath } from "../relations.ts";
import type { Compression } from "./shape.ts";

export const ENCODINGS = ["utf-8", "utf-16", "latin-1"] as const;
export type Encoding = (typeof ENCODINGS)[number];

export interface TextSource {
  readonly path: string;
  readonly compression: Compression;
  readonly encoding: Encoding;
}

/** One column, with a delimiter that text does not hold. An empty line is NULL. */
export const linesOf = ({ path, compression, encoding }: TextSource): string => `read_csv(${quotePath(path)},
  columns = {line: 'VARCHAR'}, delim = '\x1c\x1d\x1e\x1f', quote = '', escape = '', header = false, auto_detect = false,
  strict_mode = false, parallel = false, hive_partitioning = false, buffer_size = 4000000, max_line_size = 2000000,
  compression = '${compression}', encoding = '${encoding}')`;

/** The first lines, until they make up `length` characters. */
export async function readLines(
  kernel: Kernel,
  source: TextSource,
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
