/** Which paths under a catalog's root are Skein's own, and so are neither shown, read nor written. */
import { existsSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join, sep } from "node:path";
import { isS3, type S3Settings, s3Settings } from "../../../storage/s3-settings.ts";
import { SkeinError } from "../../../types/errors.ts";
import { NODE_FOLDER_PREFIX, type PrivatePlace } from "../../private-places.ts";

export const privateRefusal = (verb: string, path: string): SkeinError =>
  new SkeinError(
    "PERMISSION_DENIED",
    `Cannot ${verb} ${path}: Skein's data folder, configuration and warehouse are closed to a files catalog`,
  );

function matches(name: string, pattern: string): boolean {
  const [start = "", end] = pattern.split("*");
  return end === undefined ? name === start : name.startsWith(start) && name.endsWith(end);
}

const asFolder = (path: string, separator: string): string => (path.endsWith(separator) ? path : path + separator);

/** Whether `place` closes `path` to the catalog at `root`. All three are spelled in the same way. */
function covers({ location, ownNames }: PrivatePlace, root: string, path: string, separator: string): boolean {
  const folder = asFolder(location, separator);
  if (!asFolder(path, separator).startsWith(folder)) return false;
  if (!ownNames || !asFolder(root, separator).startsWith(folder)) return true;
  const [name = ""] = path.slice(folder.length).split(separator);
  return ownNames.some((pattern) => matches(name, pattern));
}

/** A server has many names, so the bucket alone tells whether two places are in the same one. */
export function privateKeys({ bucket, prefix }: S3Settings, places: readonly PrivatePlace[]): (key: string) => boolean {
  const root = `${bucket}/${prefix}`;
  const inS3 = places
    .filter(({ location }) => isS3(location))
    .map((place) => {
      const other = s3Settings("warehouse", place.location, {});
      return { ...place, location: `${other.bucket}/${other.prefix}` };
    });
  return (key) => inS3.some((place) => covers(place, root, root + key, "/"));
}

/** Without links and in the disk's own letter case, as far as the path exists. */
export function realPath(path: string): string {
  try {
    return realpathSync.native(path);
  } catch {
    return dirname(path) === path ? path : join(realPath(dirname(path)), basename(path));
  }
}

/** The same for all the paths of one file or folder, also across mounts. */
function identityOf(path: string): string | undefined {
  try {
    const found = statSync(path, { bigint: true, throwIfNoEntry: false });
    return found?.ino ? `${found.dev}:${found.ino}` : undefined;
  } catch {
    return undefined;
  }
}

const WAREHOUSE_FOLDERS = /[\\/](tables|staging|quarantine)(?=[\\/]|$)/g;

/** A backup, or another node's warehouse, is known by the metadata that lies beside its files. */
const isInAnyWarehouse = (path: string): boolean =>
  [...path.matchAll(WAREHOUSE_FOLDERS)].some(({ index }) => existsSync(join(path.slice(0, index), "metadata.duckdb")));

export interface PrivatePaths {
  /** `path` is a real path. */
  has(path: string): boolean;
  /** Whether anything private lies below the real path `folder`. */
  isAbove(folder: string): boolean;
  /** A slower `has`, which also sees through mounts, as the disk is now. */
  probe(): (path: string) => boolean;
}

export function privatePaths(root: string, places: readonly PrivatePlace[]): PrivatePaths {
  const local = places.filter(({ location }) => !isS3(location));
  const rootIdentity = identityOf(root);
  const resolved = local.flatMap(({ location, ownNames }): PrivatePlace[] => [
    { location: rootIdentity && identityOf(location) === rootIdentity ? root : realPath(location), ownNames },
    // Each of them may be a link to elsewhere.
    ...(ownNames ?? []).map((name) => ({ location: realPath(join(location, name)) })),
  ]);
  const has = (path: string): boolean =>
    path.includes(sep + NODE_FOLDER_PREFIX, root.length - 1) ||
    isInAnyWarehouse(path) ||
    resolved.some((place) => covers(place, root, path, sep));
  const closed = resolved.filter((place) => covers(place, root, place.location, sep)).map(({ location }) => location);
  return {
    has,
    isAbove: (folder) => closed.some((path) => path.startsWith(asFolder(folder, sep)) && identityOf(path)),
    probe() {
      const identities = new Set(closed.flatMap((path) => identityOf(path) ?? []));
      return (path) => has(path) || identities.has(identityOf(path) ?? "");
    },
  };
}
