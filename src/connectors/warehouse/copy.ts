import { copyFile, stat } from "node:fs/promises";
import { join } from "node:path";
import { STAGING } from "../../storage/file-store.ts";
import { refuse } from "../../storage/folder-store.ts";
import { inParallel } from "../../storage/in-parallel.ts";
import { SkeinError } from "../../types/errors.ts";
import { newRelationId } from "./catalog/definitions.ts";
import type { Claim } from "./catalog/garbage.ts";
import { marksIn } from "./catalog/identity.ts";
import type { Warehouse } from "./location.ts";
import { type DataFile, fileKey, type Relation, type Snapshot, type Table, tableFolder } from "./model.ts";

const FILES_AT_A_TIME = 4;

function requireEmpty({ relations }: Snapshot): void {
  if (relations.size === 0) return;
  throw new SkeinError("ALREADY_EXISTS", "The target has tables or views already. Choose an empty one");
}

/** The copies are named after the claim, like any write's files, so that no sweep takes them before their commit. */
function copyFiles(from: Warehouse, to: Warehouse, table: Table, claim: Claim): Promise<DataFile[]> {
  return inParallel(table.files, FILES_AT_A_TIME, async (file, index) => {
    const [key, attempt] = [fileKey(table.id, file.name), `${claim.id}-${String(index).padStart(9, "0")}`];
    const name = `${attempt}-0.parquet`;
    const path = join(await to.files.stage(attempt), name);
    const reading = new AbortController();
    try {
      const [source = ""] = await from.files.localPaths([{ key, bytes: file.bytes }], reading.signal);
      await copyFile(source, path).catch(refuse);
      const { size } = await stat(path);
      if (size !== file.bytes) throw new SkeinError("CORRUPT_FILE", `${key} has ${size} of its ${file.bytes} bytes`);
      await to.files.publish(tableFolder(claim.tableId), [{ path, name }]);
      return { ...file, name };
    } finally {
      reading.abort();
      await to.files.remove(`${STAGING}/${attempt}`);
    }
  });
}

/** Copies one snapshot into an empty warehouse, in one commit, and resolves with what that now holds. */
export async function copyWarehouse(from: Warehouse, to: Warehouse): Promise<Snapshot> {
  if ((await marksIn(from.files)).length === 0) throw new SkeinError("NOT_FOUND", "The source is not a warehouse");
  const { snapshot, release } = await from.history.pin();
  const claims: Claim[] = [];
  let committed: Snapshot | undefined;
  try {
    const target = await to.history.pin();
    target.release();
    requireEmpty(target.snapshot);
    const relations = new Map<number, Relation>();
    for (const relation of snapshot.relations.values()) {
      // A new id, since the folder of an earlier attempt may be due for removal.
      const id = newRelationId();
      if (relation.kind === "view") {
        relations.set(id, { ...relation, id });
        continue;
      }
      const claim = { id: to.history.newWriteId(), tableId: id, isNewTable: true };
      await to.history.claim(claim);
      claims.push(claim);
      relations.set(id, { ...relation, id, files: await copyFiles(from, to, relation, claim) });
    }
    const fill = (latest: Snapshot): Snapshot => {
      requireEmpty(latest);
      return { schemas: snapshot.schemas, relations };
    };
    committed = await to.history.commit([fill], claims);
    return committed;
  } finally {
    release();
    for (const claim of claims) await to.history.garbage.release(claim, committed);
  }
}
