/** Finds the value, and its line, on which the scan of a CSV file failed. */
import type { Kernel } from "../../kernel/kernel.ts";
import { quoteText } from "../../kernel/relations.ts";
import { SkeinError } from "../../types/errors.ts";
import { formatType } from "../../types/sql-type.ts";
import { OPTIONS_EXTENSION } from "../common/file-names.ts";
import { linesOf } from "../common/lines.ts";
import type { CsvFileReader, ReadContext, ScannedColumn } from "../format.ts";
import { scanCsv } from "./reader.ts";

const MAX_QUOTED_LENGTH = 80;
const LONG_NUMBER = /^(?=.*[.,])[-(\d., ]{17,}\)?$/;

/** The first value of a file for which the expression `invalidText` is not NULL. */
async function findInvalidValue(
  kernel: Kernel,
  reader: CsvFileReader,
  path: string,
  invalidText: string,
  signal: AbortSignal,
): Promise<{ line: number; text: string } | undefined> {
  const withRowNumbers = (from: string): string => `(SELECT row_number() OVER () AS n, * FROM ${from})`;
  const alphanumericsOf = (text: string): string => `regexp_replace(${text}, '[^\\pL\\pN.]', '', 'g')`;
  const [row] = await kernel.run(
    `SELECT min(n) + ${reader.skip} AS n, arg_min(${invalidText}, n) AS text, ${alphanumericsOf("arg_min(concat(*COLUMNS('^c')), n)")} AS cells
     FROM ${withRowNumbers(scanCsv(reader, [path]))} WHERE (${invalidText}) IS NOT NULL AND (${reader.where ?? "TRUE"})`,
    { signal },
  );
  if (typeof row?.text !== "string") return undefined;
  // Blank lines and values with line breaks put a row further down than its number says.
  const [found] = await kernel.run(
    `SELECT min(n) AS n FROM ${withRowNumbers(linesOf({ ...reader, path }))}
     WHERE CASE WHEN n >= ${row.n} THEN starts_with(${quoteText(String(row.cells))}, nullif(${alphanumericsOf("line")}, '')) END`,
    { signal },
  );
  return { line: Number(found?.n ?? row.n), text: row.text };
}

/** Fails with the line of the first value that is not of its column's type, if there is one. */
export async function refuseInvalidValues(
  { kernel, signal }: ReadContext,
  reader: CsvFileReader,
  path: string,
  columns: readonly ScannedColumn[],
): Promise<void> {
  for (const { name, type, invalidText } of columns) {
    const found = invalidText && (await findInvalidValue(kernel, reader, path, invalidText, signal));
    if (!found) continue;
    const text = found.text.slice(0, MAX_QUOTED_LENGTH);
    const remedy =
      type.kind === "double" && LONG_NUMBER.test(text)
        ? `types=${name}: decimal(38,N) to keep N decimals, or types=${name}: double to round`
        : `types=${name}: varchar (or another type), or null=${text} if it stands for no value`;
    throw new SkeinError(
      "CORRUPT_FILE",
      `line ${found.line}: '${text}' does not fit column '${name}', which is ${formatType(type)}. ` +
        `In the table's ${OPTIONS_EXTENSION} file set ${remedy}`,
    );
  }
}
