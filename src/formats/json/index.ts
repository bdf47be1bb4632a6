/** JSON Lines, or one JSON array of objects. Its schema is inferred from every record. */

import { withFileErrors } from "../common/errors.ts";
import { compressionOf } from "../common/file-names.ts";
import { mapFiles } from "../common/map-files.ts";
import type { FileFormat, JsonFileReader } from "../format.ts";
import { inferSchema } from "./infer-schema.ts";
import { scanJson } from "./reader.ts";

export const jsonFormat: FileFormat<JsonFileReader> = {
  extensions: ["json", "jsonl", "ndjson"],
  inferSchemas: (context, files, { jsonColumns }) =>
    mapFiles(context, files, async ({ store, kernel, signal }, file) => {
      const path = await store.localPath(file, signal);
      return withFileErrors(file.path, path, () =>
        inferSchema(kernel, path, compressionOf(file.path), jsonColumns, signal),
      );
    }),
  fetch: ({ store, signal }, _, file) => store.localPath(file, signal),
  scanSql: scanJson,
  canWrite: ({ kind }) => !kind.startsWith("interval") && kind !== "varbinary",
  writeOptions: ({ compression, isArray }) => `COMPRESSION '${compression}', ARRAY ${isArray}`,
};
