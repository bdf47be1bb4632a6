import { randomUUID } from "node:crypto";
import { mkdir, rm, writeFile } from "node:fs/promises";
import { extname, join } from "node:path";
import pMap from "p-map";
import { reportFailure } from "../config/background-failures.ts";
import { FileVerifier } from "./checksums.ts";
import { type FileStore, MARK_CONTENT, STAGING, type StoredFile } from "./file-store.ts";
import { folderStore, refuse } from "./folder-store.ts";
import { inParallel } from "./in-parallel.ts";
import { ObjectCache } from "./object-cache.ts";
import { S3Bucket } from "./s3-bucket.ts";
import type { S3Settings } from "./s3-settings.ts";

const FILES_AT_A_TIME = 8;

/** A store under a prefix in S3. Files are staged, and copies of them kept, in this node's own `localFolder`. */
export function s3FileStore(catalog: string, settings: S3Settings, localFolder: string): FileStore {
  const bucket = new S3Bucket(catalog, settings);
  const cache = new ObjectCache(bucket, join(localFolder, "copies"), settings.cacheBytes);
  const local = folderStore(localFolder);
  const verifier = new FileVerifier();
  const describe = (key: string): string => `s3://${settings.bucket}/${settings.prefix}${key}`;
  let removingMarks: Promise<unknown> = Promise.resolve();

  /** A bad copy may have been damaged on its way or on this disk, so the object gets a second chance. */
  async function fetchVerified(file: StoredFile, signal: AbortSignal, isLastTry = false): Promise<string> {
    // A key is never written twice, so its object needs no version.
    const object = { key: file.key, size: file.bytes, version: "" };
    const path = await cache.fetch(object, signal);
    try {
      await verifier.verify(path, file, describe(file.key));
      return path;
    } catch (error) {
      cache.discard(object, path);
      if (isLastTry) throw error;
      await reportFailure("verifying a cached file")(error);
      return fetchVerified(file, signal, true);
    }
  }

  return {
    stage: local.stage,
    async publish(folder, files, signal) {
      await inParallel(files, FILES_AT_A_TIME, ({ path, name }) =>
        bucket.put(folder ? `${folder}/${name}` : name, path, signal),
      );
    },
    localPaths: (files, signal) => inParallel(files, FILES_AT_A_TIME, (file) => fetchVerified(file, signal)),
    async list(folder) {
      if (folder === STAGING) return local.list(folder);
      const prefix = folder && `${folder}/`;
      const { objects, folders } = await bucket.list(prefix, false);
      const keys = [...objects.map(({ key }) => key), ...folders.map((key) => key.slice(0, -1))];
      return keys.map((key) => key.slice(prefix.length)).filter((name) => name !== "");
    },
    async remove(key) {
      if (key.startsWith(`${STAGING}/`)) return local.remove(key);
      const objects = extname(key) ? [{ key }] : (await bucket.list(`${key}/`, true)).objects;
      await pMap(objects, (object) => bucket.delete(object.key), { concurrency: FILES_AT_A_TIME });
    },
    // S3 has no empty folders.
    removeIfEmpty: async () => {},
    async move(from, to) {
      if (!(await bucket.copy(from, to))) return false;
      await bucket.delete(from);
      return true;
    },
    async mark(key, replaces) {
      const path = join(localFolder, `mark-${randomUUID()}`);
      await mkdir(localFolder, { recursive: true, mode: 0o700 }).catch(refuse);
      await writeFile(path, MARK_CONTENT).catch(refuse);
      await bucket.put(key, path).finally(() => rm(path, { force: true }));
      if (replaces === undefined) return;
      const removal = bucket.delete(replaces).catch(reportFailure("clean-up"));
      removingMarks = removingMarks.then(() => removal);
    },
    describe,
    async close() {
      await removingMarks;
      await bucket.close();
    },
  };
}
