/** The folder of a node's spool and spill files. It is under the system's temporary folder, and only its owner may enter. */
import { randomUUID } from "node:crypto";
import { mkdtempSync, realpathSync } from "node:fs";
import { readdir, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import path from "node:path";
import { reportFailure } from "../config/background-failures.ts";
import { NODE_FOLDER_PREFIX } from "../connectors/private-places.ts";
import { hasProcessEnded, PROCESS_TAG } from "../storage/process-tag.ts";

const OWN_PREFIX = NODE_FOLDER_PREFIX + PROCESS_TAG;

export const makeNodeFolder = (): string => realpathSync(mkdtempSync(path.join(tmpdir(), OWN_PREFIX)));

/** A name for a folder of this node in `parent`, where other nodes have theirs. */
export const ownFolderIn = (parent: string): string => path.resolve(parent, OWN_PREFIX + randomUUID());

export const removeFolder = (folder: string): Promise<void> => rm(folder, { recursive: true, force: true });

/** Removes the folders of this machine's nodes that were killed. Those of other users cannot be removed, and stay. */
export async function removeAbandonedFolders(parent = tmpdir()): Promise<void> {
  // A temporary folder that can be written but not listed is left as it is.
  const names = await readdir(parent).catch((): string[] => []);
  const abandoned = names.filter(
    (name) => name.startsWith(NODE_FOLDER_PREFIX) && hasProcessEnded(name.slice(NODE_FOLDER_PREFIX.length)),
  );
  const remove = (folder: string): Promise<void> =>
    removeFolder(folder).catch(async (error) => {
      if (error.code === "EACCES" || error.code === "EPERM") return;
      await reportFailure("removing a killed node's folder", { folder })(error);
    });
  await Promise.all(abandoned.map((name) => remove(path.join(parent, name))));
}
