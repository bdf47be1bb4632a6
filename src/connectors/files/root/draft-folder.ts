/** A folder that many nodes fill while queries pass over it, and that one rename then shows whole. */
import { mkdir, rename, rmdir } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { alreadyExists } from "../../../storage/file-store.ts";
import { errnoOf, fsync, syncFolder } from "../../../storage/local-files.ts";
import type { DraftFolder } from "./catalog-root.ts";
import { ACCEPTED, newDraftName, REPLACED, removeDraft } from "./drafts.ts";

/** Does some work in a folder under the root, and names its failures. */
export type FolderAccess = <T>(path: string, work: (local: string) => Promise<T>) => Promise<T>;

export async function createDraftFolder(within: FolderAccess, path: string): Promise<DraftFolder> {
  const parent = dirname(path);
  const name = newDraftName();
  const isParentNew = await within("", (root) => mkdir(join(root, parent), { recursive: true }));
  const draft = await within(parent, (local) => mkdir(join(local, name)).then(() => join(local, name)));
  const accepted = join(draft, ACCEPTED);
  const replaced = join(draft, REPLACED, basename(path));
  const target = join(dirname(draft), basename(path));

  /** An abandoned task may still be writing, so the accepted files move away from the rest. */
  async function publish(files: readonly string[], replace: boolean, signal: AbortSignal): Promise<void> {
    await mkdir(accepted);
    await mkdir(dirname(replaced));
    for (const file of files) {
      await fsync(join(draft, file), "r+");
      await rename(join(draft, file), join(accepted, file));
    }
    await syncFolder(accepted);
    signal.throwIfAborted();
    if (replace) await rename(target, replaced);
    try {
      // This fails if another writer has filled the place meanwhile.
      await rename(accepted, target);
    } catch (error) {
      if (/^(EEXIST|ENOTEMPTY|ENOTDIR)$/.test(errnoOf(error))) throw alreadyExists(path);
      if (replace) await rename(replaced, target);
      throw error;
    }
    await syncFolder(dirname(draft));
    if (isParentNew) await within("", syncFolder);
  }

  return {
    local: draft,
    publish: (files, replace, signal) => within(parent, () => publish(files, replace, signal)),
    async discard() {
      await removeDraft(draft);
      // This fails, as it should, if anything is in the folder.
      if (isParentNew) await rmdir(dirname(draft)).catch(() => undefined);
    },
  };
}
