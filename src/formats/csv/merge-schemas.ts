/** Gives each column of a CSV table one type, from the samples of all its files. */
import { configurationError } from "../../config/properties.ts";
import { present, SkeinError } from "../../types/errors.ts";
import { isInteger, type SqlType, UNKNOWN, VARCHAR } from "../../types/sql-type.ts";
import { didYouMean } from "../../types/suggestions.ts";
import { compressionOf } from "../common/file-names.ts";
import type { FileSchema } from "../format.ts";
import { UTF_8 } from "./encoding.ts";
import type { InferredColumn, InferredCsv } from "./infer-schema.ts";
import type { CsvOptions } from "./options.ts";
import { type CsvColumn, type CsvDialect, csvFileSchema } from "./reader.ts";
import { canRepresent, VALUE_FORMATS, type ValueFormat } from "./value-formats.ts";

export type ExpectedTypes = ReadonlyMap<string, SqlType>;

type ColumnOccurrence = InferredColumn & { readonly file: InferredCsv };

/**
 * Whether the values can be read in two ways. `1.234` is ambiguous only if something suggests decimal commas:
 * semicolons, or another column. `1,5` is ambiguous only between commas, where it may well be a list.
 */
function isAmbiguous([first, ...others]: readonly ValueFormat[], { dialect, columns }: InferredCsv): boolean {
  const hasAlternative = others.some(({ convention, type }) => type === first?.type && convention !== first.convention);
  if (first?.convention === "comma") return dialect.delimiter === ",";
  const hasCommas = (): boolean =>
    dialect.delimiter === ";" ||
    (dialect.delimiter !== "," && columns.some(({ valueFormats }) => valueFormats[0]?.convention === "comma"));
  return hasAlternative && (!first?.isDefault || hasCommas());
}

/** The type to read a column as, for its values to be cast to `type`. */
function readTypeFor(type: SqlType): SqlType | undefined {
  // The file may give offsets, or leave the zone to the session.
  if (type.kind === "timestamptz") return undefined;
  const candidate = VALUE_FORMATS.find((valueFormat) => canRepresent(valueFormat, type));
  return !candidate ? VARCHAR : type.kind === "decimal" || isInteger(type) ? type : candidate.type;
}

function resolveColumn(
  name: string,
  occurrences: readonly ColumnOccurrence[],
  options: CsvOptions,
  expected?: SqlType,
): CsvColumn {
  const stated = options.types.get(name) ?? options.types.get("*") ?? (expected && readTypeFor(expected));
  const filled = occurrences.filter(({ example }) => example);
  const isConfigured = ({ setting }: ValueFormat): boolean =>
    VALUE_FORMATS.some((other) => other.setting === setting && options.conventions.includes(other.convention ?? ""));
  const allowed = VALUE_FORMATS.filter(
    (valueFormat) =>
      (!stated || canRepresent(valueFormat, stated)) &&
      (!isConfigured(valueFormat) || options.conventions.includes(valueFormat.convention ?? "")),
  );
  const fitting = allowed.filter((valueFormat) =>
    filled.every(({ valueFormats }) => valueFormats.includes(valueFormat)),
  );
  const [occurrence] = filled;
  const valueFormat = fitting[0] ?? (stated && allowed[0]);
  if (!valueFormat || !occurrence)
    return {
      name,
      type: stated ?? (occurrence ? VARCHAR : UNKNOWN),
      valueFormat: stated && valueFormat,
      isStated: stated !== undefined,
    };
  const column = { name, type: stated ?? valueFormat.type, valueFormat, isStated: stated !== undefined };
  const isWholeNumbers = filled.every(({ valueFormats }) => valueFormats[0]?.type.kind === "bigint");
  if (isConfigured(valueFormat) || isWholeNumbers || !isAmbiguous(fitting, occurrence.file)) return column;
  const { line, text } = present(occurrence.example);
  const choices = new Set(
    VALUE_FORMATS.filter(({ setting }) => setting === valueFormat.setting).map(
      ({ setting, convention }) => `${setting}=${convention}`,
    ),
  );
  const remedy = `In ${options.path} set ${[...choices].join(" or ")}, or types=${name}: varchar to keep the text`;
  return {
    ...column,
    unreadable: `'${text}' on line ${line} of ${occurrence.file.path} can be read in two ways. ${remedy}`,
  };
}

/** A database writes a row of NULLs as a spreadsheet does a blank one, and COPY must not lose it. */
function dialectForCopy({ path, dialect, ambiguousBlankLine }: InferredCsv, options: CsvOptions): CsvDialect {
  if (ambiguousBlankLine === undefined)
    return options.blankRows || dialect.isWellFormed ? dialect : { ...dialect, skipsBlankRows: false };
  const remedy = `In ${options.path} set blank-rows=skip or blank-rows=keep`;
  throw new SkeinError(
    "CORRUPT_FILE",
    `Cannot read ${path}: line ${ambiguousBlankLine} could be blank, or a row of NULLs. ${remedy}`,
  );
}

/** The schema of each file, in order. */
export function mergeSchemas(
  files: readonly InferredCsv[],
  options: CsvOptions,
  expected: ExpectedTypes,
): FileSchema[] {
  const occurrences = new Map<string, ColumnOccurrence[]>();
  for (const file of files) {
    for (const column of file.columns) {
      if (!occurrences.has(column.name)) occurrences.set(column.name, []);
      occurrences.get(column.name)?.push({ ...column, file });
    }
  }
  const stray = [...options.types.keys()].find((name) => name !== "*" && !occurrences.has(name));
  if (stray !== undefined && occurrences.size > 0) {
    throw configurationError(
      options.path,
      `types names '${stray}', which is no column${didYouMean(stray, occurrences.keys())}`,
    );
  }
  const resolved = new Map(
    [...occurrences].map(([name, seen]) => [name, resolveColumn(name, seen, options, expected.get(name))]),
  );
  return files.map((file) =>
    csvFileSchema(
      expected.size > 0 ? dialectForCopy(file, options) : file.dialect,
      file.dialect.encoding === UTF_8 ? compressionOf(file.path) : "none",
      file.columns.map(({ name }) => present(resolved.get(name))),
    ),
  );
}
