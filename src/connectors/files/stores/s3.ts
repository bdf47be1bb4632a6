/** A prefix in S3 as a folder. */
import { ObjectCache } from "../../../storage/object-cache.ts";
import { S3Bucket } from "../../../storage/s3-bucket.ts";
import type { S3Settings } from "../../../storage/s3-settings.ts";
import type { PrivatePlace } from "../../private-places.ts";
import { privateKeys, privateRefusal } from "./privacy.ts";
import { byName, type FileStore } from "./store.ts";

export function s3Store(
  catalog: string,
  settings: S3Settings,
  cacheFolder: string,
  places: readonly PrivatePlace[],
): FileStore {
  const bucket = new S3Bucket(catalog, settings);
  const cache = new ObjectCache(bucket, cacheFolder, settings.cacheBytes);
  const isPrivate = privateKeys(settings, places);
  return {
    isPrivate: isPrivate(""),
    isRemote: true,
    async list(folder, signal) {
      const prefix = folder && `${folder}/`;
      const { objects, folders } = await bucket.list(prefix, false, signal);
      const entry = (path: string, isFolder: boolean) => ({ name: path.slice(prefix.length), path, isFolder });
      const entries = [
        ...objects.map(({ key }) => entry(key, false)),
        ...folders.map((key) => entry(key.slice(0, -1), true)),
      ];
      // Consoles mark a folder with an empty object of its name.
      return entries.filter(({ name, path }) => name !== "" && !isPrivate(path)).sort(byName);
    },
    async files({ path, isFolder }, isWanted, signal) {
      const { objects } = await bucket.list(isFolder ? `${path}/` : path, isFolder, signal);
      const isBelow = (key: string): boolean =>
        key === path || (isBelow(key.slice(0, key.lastIndexOf("/"))) && isWanted(key));
      return objects
        .filter(({ key }) => !isPrivate(key))
        .filter(({ key }) => (isFolder ? isBelow(key) && !key.endsWith("/") : key === path))
        .map(({ key, size, version }) => ({ path: key, size, version }));
    },
    async localPath({ path, size, version }, signal, ranges) {
      if (isPrivate(path)) throw privateRefusal("read", path);
      return cache.fetch({ key: path, size, version }, signal, ranges);
    },
    async put(path, source, overwrite, signal) {
      if (isPrivate(path)) throw privateRefusal("write", path);
      await bucket.put(path, source, signal, overwrite);
    },
    close: () => bucket.close(),
  };
}
