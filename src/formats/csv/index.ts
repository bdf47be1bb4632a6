/** CSV, and other delimited text. Its schema is inferred from the first lines. */
import { quoteText } from "../../kernel/relations.ts";
import { isNested } from "../../types/sql-type.ts";
import { mapFiles } from "../common/map-files.ts";
import type { CsvFileReader, FileFormat } from "../format.ts";
import { refuseInvalidValues } from "./diagnose.ts";
import { transcodeToUtf8 } from "./encoding.ts";
import { inferSchema } from "./infer-schema.ts";
import { scanCsv } from "./reader.ts";
import { sampleCsv } from "./sample.ts";

export const csvFormat: FileFormat<CsvFileReader> = {
  extensions: ["csv", "tsv", "tab", "txt"],
  async inferSchemas(context, files, { csvOptions }) {
    const options = await csvOptions();
    return mapFiles(context, files, async (scoped, file) =>
      inferSchema(await sampleCsv(scoped, file, file.sampleLength, options.encoding), options),
    );
  },
  fetch: async (context, { encoding }, file) => (await transcodeToUtf8(context, file, encoding)).path,
  scanSql: scanCsv,
  diagnose: refuseInvalidValues,
  canWrite: (type) => !type.kind.startsWith("interval") && type.kind !== "varbinary" && !isNested(type),
  writeOptions: ({ compression, delimiter }) =>
    `COMPRESSION '${compression}', HEADER true, DELIMITER ${quoteText(delimiter)}`,
};
