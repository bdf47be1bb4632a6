import { extname, join } from "node:path";
import pMap from "p-map";
import { type FileStore, STAGING } from "./file-store.ts";
import { folderStore } from "./folder-store.ts";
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
  return {
    stage: local.stage,
    async publish(folder, files, signal) {
      await inParallel(files, FILES_AT_A_TIME, ({ path, name }) =>
        bucket.put(folder ? `${folder}/${name}` : name, path, signal),
      );
    },
    // A key is never written twice, so its object needs no version.
    localPaths: (files, signal) =>
      inParallel(files, FILES_AT_A_TIME, ({ key, bytes }) => cache.fetch({ key, size: bytes, version: "" }, signal)),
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
    close: () => bucket.close(),
  };
}
