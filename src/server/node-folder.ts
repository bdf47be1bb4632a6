/** The folder of a node's spool and spill files. It is under the system's temporary folder, and only its owner may enter. */
import { randomUUID } from "node:crypto";
import { mkdtempSync, realpathSync } from "node:fs";
import { readdir, rm } from "node:fs/promises";
import { hostname, tmpdir } from "node:os";
import path from "node:path";

const PREFIX = `skein-node-${hostname().replace(/\W/g, "_")}-`;
/** A restarted container gives its process the id that the last one had, so the start tells them apart. */
const OWN_PREFIX = `${PREFIX}${process.pid}-${Math.round(performance.timeOrigin)}-`;

export const makeNodeFolder = (): string => realpathSync(mkdtempSync(path.join(tmpdir(), OWN_PREFIX)));

/** A name for a folder of this node in `parent`, where other nodes have theirs. */
export const ownFolderIn = (parent: string): string => path.resolve(parent, OWN_PREFIX + randomUUID());

export const removeFolder = (folder: string): Promise<void> => rm(folder, { recursive: true, force: true });

function isAbandoned(name: string): boolean {
  const pid = Number.parseInt(name.slice(PREFIX.length), 10);
  if (pid === process.pid) return !name.startsWith(OWN_PREFIX);
  try {
    process.kill(pid, 0);
    return false;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "ESRCH";
  }
}

/** Removes the folders of this machine's nodes that were killed. Those of other users cannot be removed, and stay. */
export async function removeAbandonedFolders(parent = tmpdir()): Promise<void> {
  const names = await readdir(parent).catch(() => []);
  const abandoned = names.filter((name) => name.startsWith(PREFIX) && isAbandoned(name));
  await Promise.allSettled(abandoned.map((name) => removeFolder(path.join(parent, name))));
}
