/**
 * The file formats. Each has a folder, whose `index.ts` implements `FileFormat`; `common/` has what they share. A new
 * format needs such a folder, a member of `FileReader` in `format.ts`, and a line here.
 */

import { extensionOf } from "./common/file-names.ts";
import { csvFormat } from "./csv/index.ts";
import type { FileFormat, FormatName } from "./format.ts";
import { jsonFormat } from "./json/index.ts";
import { parquetFormat } from "./parquet/index.ts";

export const FORMATS: Readonly<Record<FormatName, FileFormat>> = {
  parquet: parquetFormat,
  csv: csvFormat,
  json: jsonFormat,
};

const BY_EXTENSION = new Map(
  Object.entries(FORMATS).flatMap(([name, { extensions }]) =>
    extensions.map((extension) => [extension, name as FormatName] as const),
  ),
);

export const formatOf = (fileName: string): FormatName | undefined => BY_EXTENSION.get(extensionOf(fileName));
