/** The hidden files and folders in which a COPY gathers its output, and their removal after a crash. */
import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { lstat, readdir, rename, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { reportFailure } from "../../../config/background-failures.ts";
import { hasProcessEnded, PROCESS_TAG } from "../../../storage/process-tag.ts";

/** In a draft folder: the files that are to be shown, and a folder that holds the table that they replace. */
export const ACCEPTED = "new";
export const REPLACED = "replaced";

const DRAFT_NAME = /^\.skein-(\w+-\d+-\d+-)?[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/;

/** Whether another machine's process still runs cannot be told, so its draft is given longer than any COPY takes. */
const FOREIGN_DRAFT_MS = 7 * 86_400_000;

export const newDraftName = (): string => `.skein-${PROCESS_TAG}${randomUUID()}`;

/** A COPY that stopped between its two renames has the only copy of the old table, which goes back to its place. */
async function restoreReplaced(draft: string): Promise<void> {
  if (!existsSync(join(draft, ACCEPTED))) return;
  // Version 0.1.0 kept the old table here, without its name.
  if (existsSync(join(draft, "old"))) throw new Error("its folder 'old' may be all that is left of a table. Move it");
  if (!existsSync(join(draft, REPLACED))) return;
  for (const name of await readdir(join(draft, REPLACED))) {
    const place = join(dirname(draft), name);
    if (!existsSync(place)) await rename(join(draft, REPLACED, name), place);
  }
}

/** Never fails: what cannot be removed stays hidden, and must not change a statement's outcome. */
export function removeDraft(draft: string): Promise<void> {
  return restoreReplaced(draft)
    .then(() => rm(draft, { recursive: true, force: true, maxRetries: 3 }))
    .catch(reportFailure("removing the draft of a COPY", { draft }));
}

async function isAbandoned(folder: string, name: string): Promise<boolean> {
  const match = DRAFT_NAME.exec(name);
  if (!match) return false;
  const hasEnded = hasProcessEnded(match[1] ?? "");
  if (hasEnded !== undefined) return hasEnded;
  // Another node may have removed it meanwhile.
  const stats = await lstat(join(folder, name)).catch(() => undefined);
  return stats !== undefined && Date.now() - stats.mtimeMs > FOREIGN_DRAFT_MS;
}

/** Each is tried once by a process, and those who meet it meanwhile wait for that. */
const removals = new Map<string, Promise<void>>();

/** Removes the drafts of killed processes from among a folder's entries. True if there were any. */
export async function removeAbandonedDrafts(folder: string, entries: readonly { name: string }[]): Promise<boolean> {
  let hasFound = false;
  for (const { name } of entries) {
    if (!name.startsWith(".skein-") || !(await isAbandoned(folder, name))) continue;
    const draft = join(folder, name);
    if (!removals.has(draft)) removals.set(draft, removeDraft(draft));
    await removals.get(draft);
    hasFound = true;
  }
  return hasFound;
}
