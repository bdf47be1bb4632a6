import { existsSync, mkdirSync } from "node:fs";
import { expect, test } from "vitest";
import { ownFolderIn, removeAbandonedFolders } from "../../src/server/node-folder.ts";
import { temporaryFolder } from "../support/temporary-folder.ts";

test("removes the folder of an earlier process that had this one's id, as in a restarted container", async () => {
  const parent = temporaryFolder();
  const own = ownFolderIn(parent);
  const ofProcess = (pid) => own.replace(new RegExp(`-${process.pid}-\\d+-`), `-${pid}-1-`);
  const folders = [own, ofProcess(process.ppid), ofProcess(process.pid)];
  for (const folder of folders) mkdirSync(folder);
  await removeAbandonedFolders(parent);
  expect(folders.map(existsSync)).toEqual([true, true, false]);
});
