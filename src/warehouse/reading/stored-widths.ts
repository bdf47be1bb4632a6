import type { Kernel } from "../../kernel/kernel.ts";
import { quotePath } from "../../kernel/relations.ts";
import { present } from "../../types/errors.ts";
import { labelOf, locateFiles } from "../files/locate.ts";
import { storedName } from "../files/slots.ts";
import type { WarehouseFiles } from "../files/warehouse-files.ts";
import type { StoredTable } from "../model.ts";

/** The compressed bytes of each column for a row, by the footer of the first file that has its share of the rows. */
export async function storedWidths(
  kernel: Kernel,
  store: WarehouseFiles,
  table: StoredTable,
  signal: AbortSignal,
): Promise<Map<string, number>> {
  const { files, columns } = table;
  for (const file of files) {
    if (file.rows * files.count < files.rows) continue;
    const [path] = await locateFiles(store, labelOf(table), [file], signal);
    const chunks = await kernel.run(
      `SELECT split_part(path_in_schema, ',', 1) AS stored, sum(total_compressed_size) AS bytes
       FROM parquet_metadata(${quotePath(present(path))}) GROUP BY ALL`,
      { signal },
    );
    return new Map(
      columns.flatMap(({ id, name }) =>
        chunks.flatMap(({ stored, bytes }) =>
          stored === storedName(id) ? [[name, Number(bytes) / file.rows] as const] : [],
        ),
      ),
    );
  }
  return new Map();
}
