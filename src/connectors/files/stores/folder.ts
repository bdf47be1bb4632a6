/** A folder on this machine, out of which no path or link may lead. */
import type { Stats } from "node:fs";
import {
  access as checkAccess,
  constants,
  copyFile,
  mkdir,
  readdir,
  realpath,
  rename,
  rm,
  stat,
  writeFile,
} from "node:fs/promises";
import { basename, dirname, join, resolve, sep } from "node:path";
import { sync, syncFolder } from "../../../storage/folder-store.ts";
import { SkeinError } from "../../../types/errors.ts";
import type { PrivatePlace } from "../../private-places.ts";
import { draftFolder } from "./draft-folder.ts";
import { newDraftName, removeAbandonedDrafts } from "./drafts.ts";
import { privatePaths, privateRefusal, realPath } from "./privacy.ts";
import { alreadyThere, byName, type Entry, type FileStore, type StoredFile } from "./store.ts";

/** The queries that use a root that is not there yet say that it is missing. */
export const realRoot = (root: string): string => realPath(resolve(root));

/** With `removesDrafts`, a listing clears away what a killed COPY has left in the folder. */
export function folderStore(root: string, places: readonly PrivatePlace[], removesDrafts = false): FileStore {
  const privates = privatePaths(root, places);
  const isRootPrivate = privates.has(root);
  const inside = root.endsWith(sep) ? root : root + sep;

  async function access<T>(path: string, work: (local: string) => Promise<T>, verb = "read"): Promise<T> {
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

  /** Links are followed only to tell folders from files; reading through one is checked later. */
  async function list(folder: string, local: string): Promise<Entry[]> {
    const entries: Entry[] = [];
    const isPrivate = privates.probe();
    if (local !== join(root, folder)) await refuseCycle(folder, local);
    let found = await readdir(local, { withFileTypes: true });
    if (removesDrafts && (await removeAbandonedDrafts(local, found)))
      found = await readdir(local, { withFileTypes: true });
    for (const entry of found) {
      const { name } = entry;
      const target = entry.isSymbolicLink() ? await stat(join(local, name)).catch(() => undefined) : entry;
      const isFolder = target?.isDirectory() ?? false;
      if (isFolder || target !== entry ? isPrivate(join(local, name)) : privates.has(join(local, name))) continue;
      if (!target || isFolder || target.isFile())
        entries.push({ name, path: folder ? `${folder}/${name}` : name, isFolder });
    }
    return entries.sort(byName);
  }

  const described = (path: string, { size, mtimeMs, ctimeMs, ino }: Stats): StoredFile => ({
    path,
    size,
    version: `${size}:${mtimeMs}:${ctimeMs}:${ino}`,
  });

  async function files({ path, isFolder }: Entry, isWanted: (path: string) => boolean): Promise<StoredFile[]> {
    if (!isFolder) return [await access(path, async (local) => described(path, await stat(local)))];
    const entries = await access(path, (local) => list(path, local));
    return (
      await Promise.all(entries.filter((entry) => isWanted(entry.path)).map((entry) => files(entry, isWanted)))
    ).flat();
  }

  /** Nothing may be written into what is private, nor replace a folder that holds it. */
  function checkWritable(path: string): void {
    const target = join(root, path);
    if ([target, dirname(target)].some(privates.probe()) || privates.isAbove(realPath(target))) {
      throw privateRefusal("write", path);
    }
  }

  /** The draft is hidden from queries. Renaming it replaces a link, and never what the link leads to. */
  async function put(path: string, source: string, overwrite: boolean, signal: AbortSignal): Promise<void> {
    async function place(folder: string): Promise<void> {
      const [draft, target] = [join(folder, newDraftName()), join(folder, basename(path))];
      try {
        await copyFile(source, draft);
        await sync(draft, "r+");
        signal.throwIfAborted();
        // Of two writers, only one can claim the name.
        if (!overwrite) await writeFile(target, "", { flag: "wx" });
        await rename(draft, target);
        await syncFolder(folder);
      } catch (error) {
        throw (error as NodeJS.ErrnoException).code === "EEXIST" ? alreadyThere(path) : error;
      } finally {
        await rm(draft, { force: true });
      }
    }
    checkWritable(path);
    await access("", (local) => mkdir(join(local, dirname(path)), { recursive: true }), "write in");
    await access(dirname(path), place, "write in");
  }

  return {
    put,
    async draftFolder(path) {
      checkWritable(path);
      return draftFolder((folder, work) => access(folder, work, "write in"), path);
    },
    isPrivate: isRootPrivate,
    isRemote: false,
    list: async (folder) => (isRootPrivate ? [] : access(folder, (local) => list(folder, local))),
    files,
    localPath: ({ path }) => access(path, (local) => checkAccess(local, constants.R_OK).then(() => local)),
  };
}
