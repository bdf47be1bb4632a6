import { existsSync } from "node:fs";
import { mkdir, open, readdir, rename, rm, rmdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { SkeinError } from "../types/errors.ts";
import { FileVerifier } from "./checksums.ts";
import { type FileStore, MARK_CONTENT, STAGING } from "./file-store.ts";
import { inParallel } from "./in-parallel.ts";

const FILES_VERIFIED_AT_ONCE = 16;

const codeOf = (error: unknown): string | undefined => (error as NodeJS.ErrnoException).code;

/** Gives the file system's failures the names that the kernel's have. */
export function refuse(error: Error, message = error.message): never {
  const full = codeOf(error) === "ENOSPC" || codeOf(error) === "EDQUOT";
  throw new SkeinError(full ? "GENERIC_INSUFFICIENT_RESOURCES" : "STORAGE_ERROR", message, undefined, {
    cause: error,
  });
}

export async function sync(path: string, flags: "r" | "r+"): Promise<void> {
  const handle = await open(path, flags);
  await handle.sync().finally(() => handle.close());
}

/** A new name is durable only once its folder is synced. Windows cannot open a folder to do so. */
export async function syncFolder(path: string): Promise<void> {
  if (process.platform !== "win32") await sync(path, "r").catch(refuse);
}

/** Makes a folder, and any above it, durably. */
export async function makeFolder(path: string): Promise<void> {
  const topmost = (await mkdir(path, { recursive: true }).catch(refuse)) ?? path;
  for (let made = path; made.length >= topmost.length; made = dirname(made)) await syncFolder(dirname(made));
}

/** False if there is nothing at `from`. */
async function renameIfThere(from: string, to: string): Promise<boolean> {
  try {
    await rename(from, to);
    return true;
  } catch (error) {
    return codeOf(error) === "ENOENT" ? false : refuse(error as Error);
  }
}

/** A store in the folder `root`, an absolute path, which is made at the first write. */
export function folderStore(root: string): FileStore {
  const verifier = new FileVerifier();
  return {
    async stage(name) {
      const path = join(root, STAGING, name);
      await mkdir(path, { recursive: true }).catch(refuse);
      return path;
    },
    async publish(folder, files) {
      const target = join(root, folder);
      await makeFolder(target);
      for (const { path, name } of files) {
        await sync(path, "r+").catch(refuse);
        await rename(path, join(target, name)).catch(refuse);
      }
      await syncFolder(target);
    },
    localPaths: (files, signal) =>
      inParallel(files, FILES_VERIFIED_AT_ONCE, async (file) => {
        signal.throwIfAborted();
        const path = join(root, file.key);
        await verifier.verify(path, file);
        return path;
      }),
    list: (folder) => readdir(join(root, folder)).catch((error) => (codeOf(error) === "ENOENT" ? [] : refuse(error))),
    remove: (key) => rm(join(root, key), { recursive: true, force: true, maxRetries: 3 }).catch(refuse),
    removeIfEmpty: (folder) =>
      rmdir(join(root, folder)).catch((error) => {
        if (!["ENOENT", "ENOTEMPTY", "EEXIST"].includes(codeOf(error) ?? "")) refuse(error);
      }),
    async move(from, to) {
      if (!existsSync(join(root, from))) return false;
      const target = join(root, to);
      await makeFolder(dirname(target));
      const isMoved = await renameIfThere(join(root, from), target);
      await syncFolder(dirname(target));
      return isMoved;
    },
    async mark(key, replaces) {
      const path = join(root, key);
      // A rename costs a single sync, and needs no free space.
      const isRenamed = replaces !== undefined && (await renameIfThere(join(root, replaces), path));
      if (!isRenamed) await writeFile(path, MARK_CONTENT, { flush: true }).catch(refuse);
      await syncFolder(dirname(path));
    },
    describe: (key) => join(root, key),
  };
}
