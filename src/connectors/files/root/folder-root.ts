/** A catalog's root on this machine, out of which no path or link may lead. */

import { type Dirent, existsSync } from "node:fs";
import { access as checkAccess, constants, readdir, realpath, rm } from "node:fs/promises";
import { basename, dirname, join, relative, resolve, sep } from "node:path";
import { alreadyExists } from "../../../storage/file-store.ts";
import { folderStore } from "../../../storage/folder-store.ts";
import { present, SkeinError } from "../../../types/errors.ts";
import type { PrivatePlace } from "../../private-places.ts";
import type { CatalogRoot } from "./catalog-root.ts";
import { createDraftFolder } from "./draft-folder.ts";
import { newDraftName, removeAbandonedDrafts } from "./drafts.ts";
import { privatePaths, privateRefusal, realPath } from "./privacy.ts";

/** The queries that use a root that is not there yet say that it is missing. */
export const realRoot = (root: string): string => realPath(resolve(root));

/** With `removesDrafts`, a listing clears away what a killed COPY has left in the folder. */
export function folderRoot(root: string, places: readonly PrivatePlace[], removesDrafts = false): CatalogRoot {
  const privates = privatePaths(root, places);
  const isRootPrivate = privates.has(root);
  const inside = root.endsWith(sep) ? root : root + sep;

  async function access<T>(path: string, verb: string, work: (local: string) => Promise<T>): Promise<T> {
    try {
      const local = await realpath(join(root, path));
      if (privates.has(local)) throw privateRefusal(verb, path || "the catalog's root");
      if ((local + sep).startsWith(inside)) return await work(local);
    } catch (error) {
      if (error instanceof SkeinError) throw error;
      const [reason] = (error as Error).message.split(",");
      throw new SkeinError("STORAGE_ERROR", `Cannot ${verb} ${path || root}: ${reason}`, undefined, { cause: error });
    }
    throw new SkeinError("PERMISSION_DENIED", `Cannot ${verb} ${path}: it leads out of the catalog's folder`);
  }

  async function refuseCycle(folder: string, local: string): Promise<void> {
    for (let parent = folder; parent !== "."; ) {
      parent = dirname(parent);
      if ((await realpath(join(root, parent))) === local) throw new Error("it leads back to a folder that it is in");
    }
  }

  async function readFolder(folder: string, local: string): Promise<Dirent[]> {
    if (local !== join(root, folder)) await refuseCycle(folder, local);
    let entries = await readdir(local, { withFileTypes: true });
    if (removesDrafts && (await removeAbandonedDrafts(local, entries)))
      entries = await readdir(local, { withFileTypes: true });
    const isPrivate = entries.every((entry) => entry.isFile()) ? privates.has : privates.probe();
    return entries.filter((entry) => {
      const path = join(local, entry.name);
      return !(entry.isFile() ? privates.has(path) : isPrivate(entry.isSymbolicLink() ? realPath(path) : path));
    });
  }

  /** Nothing may be written into what is private, nor replace a folder that holds it. */
  function checkWritable(path: string): void {
    const target = join(root, path);
    if ([target, dirname(target)].map(realPath).some(privates.probe()) || privates.isAbove(realPath(target))) {
      throw privateRefusal("write", path);
    }
  }

  const store = folderStore(root, { access, readFolder, newTemporaryName: newDraftName });
  return {
    isPrivate: isRootPrivate,
    isRemote: false,
    list: async (folder) => (isRootPrivate ? [] : store.list(folder)),
    listFiles: store.listFiles,
    localPath: ({ path }) => access(path, "read", (local) => checkAccess(local, constants.R_OK).then(() => local)),
    async put(path, source, overwrite, signal) {
      checkWritable(path);
      await store.put(path, source, overwrite, signal);
    },
    async remove(path) {
      checkWritable(path);
      if (!existsSync(join(root, dirname(path)))) return;
      await access(dirname(path), "write in", (folder) => rm(join(folder, basename(path)), { force: true }));
    },
    async draftFolder(path, isListed, overwrite) {
      if (isListed && !overwrite) throw alreadyExists(path);
      checkWritable(path);
      return createDraftFolder((folder, work) => access(folder, "write in", work), path, isListed);
    },
    stagePart: async (draft, local, path) => ({ path, staged: relative(present(draft.local), local) }),
  };
}
