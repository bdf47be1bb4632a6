import type { Kernel } from "../../../kernel/kernel.ts";
import { kernelLiteral, readParquet } from "../../../kernel/relations.ts";
import type { ScanRequest, SourceRelation, StatementContext } from "../../../spi/connector.ts";
import { FILE_COLUMN, ROW_COLUMN, SLOT_COLUMN } from "../../../spi/writes.ts";
import type { FileStore } from "../../../storage/file-store.ts";
import { present } from "../../../types/errors.ts";
import { partitionSql, requireSameHash, STORED_SLOT, storedName } from "../files/slots.ts";
import { fileKey } from "../model.ts";
import { asTableHandle, type FileSplit, SEGMENT_COLUMN } from "./handles.ts";

function hiddenSql(name: string, splits: readonly FileSplit[], partition: number): string | undefined {
  switch (name) {
    case SEGMENT_COLUMN:
      return `CAST(${partition} AS INTEGER)`;
    case FILE_COLUMN:
      return `list_extract([${splits.map(({ position }) => position).join(", ")}], CAST(file_index AS BIGINT) + 1)`;
    case ROW_COLUMN:
      return "file_row_number";
    case SLOT_COLUMN:
      return STORED_SLOT;
    default:
      return undefined;
  }
}

/** Files that are read alike share one relation, so a table that is cut at the partitions' edges is one plain scan. */
export async function openFiles(
  kernel: Kernel,
  store: FileStore,
  { partitions, signal }: StatementContext,
  { handle, splits, fields, partition }: ScanRequest,
): Promise<SourceRelation[]> {
  const { tableId, columnIds, rule } = asTableHandle(handle);
  await requireSameHash(kernel, rule);
  const ids = new Map(columnIds);
  const groups = new Map<string, FileSplit[]>();
  for (const split of splits as readonly FileSplit[]) {
    const key = `${split.straddles} ${split.lacks}`;
    const group = groups.get(key) ?? [];
    group.push(split);
    groups.set(key, group);
  }
  return Promise.all(
    [...groups.values()].map(async (group) => {
      const { straddles, lacks } = present(group[0]);
      const columns = fields.map(({ name, type }) => {
        const id = ids.get(name);
        if (id === undefined) return present(hiddenSql(name, group, partition), `column ${name}`);
        return lacks.includes(id) ? kernelLiteral(null, type) : storedName(id);
      });
      const files = group.map(({ name, bytes }) => ({ key: fileKey(tableId, name), bytes }));
      const from = readParquet(await store.localPaths(files, signal));
      return { from, columns, where: straddles ? `${partitionSql(rule, partitions)} = ${partition}` : undefined };
    }),
  );
}
