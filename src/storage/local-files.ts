/** Durable operations on this node's file system, and their errors. */
import { mkdir, open } from "node:fs/promises";
import { dirname } from "node:path";
import { SkeinError } from "../types/errors.ts";

export const errnoOf = (error: unknown): string => (error as NodeJS.ErrnoException | undefined)?.code ?? "";

/** For `catch`, where a file that is not there is no failure. */
export function unlessMissing(error: unknown): undefined {
  if (errnoOf(error) !== "ENOENT") throw error;
}

/** Gives the file system's failures the names that the kernel's have. */
export function throwStorageError(error: Error, message = error.message): never {
  const isFull = errnoOf(error) === "ENOSPC" || errnoOf(error) === "EDQUOT";
  throw new SkeinError(isFull ? "GENERIC_INSUFFICIENT_RESOURCES" : "STORAGE_ERROR", message, undefined, {
    cause: error,
  });
}

export async function fsync(path: string, flags: "r" | "r+"): Promise<void> {
  const handle = await open(path, flags);
  await handle.sync().finally(() => handle.close());
}

/** A new name is durable only once its folder is synced. Windows cannot open a folder to do so. */
export async function syncFolder(path: string): Promise<void> {
  if (process.platform !== "win32") await fsync(path, "r").catch(throwStorageError);
}

/** Makes a folder, and any above it, durably. */
export async function makeFolder(path: string): Promise<void> {
  const topmost = (await mkdir(path, { recursive: true }).catch(throwStorageError)) ?? path;
  for (let made = path; made.length >= topmost.length; made = dirname(made)) await syncFolder(dirname(made));
}
