import { open } from "node:fs/promises";
import { throwStorageError } from "./local-files.ts";

export interface FileLock {
  release(): Promise<void>;
}

/**
 * Locks the file at `path`, or gives undefined if it is locked already, by this process or another. The lock belongs to
 * the open file, where a POSIX lock would end as soon as anything in the process closed that path.
 * A shared lock changes nothing on disk, and so needs the file to exist.
 */
export async function tryLockFile(path: string, mode: "shared" | "exclusive"): Promise<FileLock | undefined> {
  // Pinned: 1.6.0 crashes Node 20 as it loads.
  const { tryLock } = await import("fs-native-extensions");
  const shared = mode === "shared";
  const file = await open(path, shared ? "r" : "a+").catch(throwStorageError);
  let isLocked = false;
  try {
    isLocked = tryLock(file.fd, 0, 0, { shared });
  } catch (error) {
    throwStorageError(error as Error, `Cannot lock ${path}: ${error}`);
  } finally {
    if (!isLocked) await file.close();
  }
  return isLocked ? { release: () => file.close() } : undefined;
}
