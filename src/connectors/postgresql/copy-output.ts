/** COPY's bytes go to a file unchanged, and the kernel reads that. */
import { headerLine, readLines } from "../../kernel/text-rows.ts";
import type { SourceRelation, StatementContext } from "../../spi/connector.ts";
import { isFloating, isInteger, MAX_DECIMAL_PRECISION, type SqlType } from "../../types/sql-type.ts";
import type { StagedTable, Staging } from "../staging.ts";

/** Parts of the values that Skein's types lack. The kernel's reader would take a BC date for a later one. */
const ODD_VALUES: Partial<Record<SqlType["kind"], readonly string[]>> = { decimal: ["NaN"], date: ["BC", "nity"] };
/** A part may lie across two chunks. */
const SEAM_BYTES = 3;

/** The widest decimal may stand for a wider one, whose digits must be checked. */
const isSimple = (type: SqlType): boolean =>
  type.kind === "decimal"
    ? type.precision < MAX_DECIMAL_PRECISION
    : isInteger(type) || isFloating(type) || type.kind === "boolean" || type.kind === "date";

/** Checking each value takes a quarter of the kernel's time, so a type is checked only if the bytes hold an odd value. */
export async function stageCopy(
  staging: Staging,
  context: StatementContext,
  table: StagedTable,
  chunks: AsyncIterable<Buffer>,
): Promise<SourceRelation> {
  const unseen = new Set(table.fields.flatMap(({ type }) => ODD_VALUES[type.kind] ?? []));
  async function* scanForOddValues(): AsyncGenerator<Buffer> {
    let tail: Buffer = Buffer.alloc(0);
    for await (const chunk of chunks) {
      const seam = Buffer.concat([tail, chunk.subarray(0, SEAM_BYTES)]);
      for (const part of unseen) if (seam.includes(part) || chunk.includes(part)) unseen.delete(part);
      tail = (chunk.length < SEAM_BYTES ? seam : chunk).subarray(-SEAM_BYTES);
      yield chunk;
    }
  }
  const file = await staging.file(context, scanForOddValues(), headerLine(table.fields));
  const parsed = (type: SqlType): boolean =>
    isSimple(type) && (ODD_VALUES[type.kind] ?? []).every((part) => unseen.has(part));
  return readLines(file, { ...table, environment: context.environment, parsed });
}
