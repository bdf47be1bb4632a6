/** Where a catalog's files lie. Paths are relative to the root, with `/`. */
import type { ByteRange } from "../../../storage/object-cache.ts";
import { SkeinError } from "../../../types/errors.ts";

export interface Entry {
  readonly name: string;
  readonly path: string;
  readonly isFolder: boolean;
}

export interface StoredFile {
  readonly path: string;
  readonly size: number;
  /** Changes whenever the file does. */
  readonly version: string;
}

export interface DraftFolder {
  /** Where the kernel of any node can write files. */
  readonly local: string;
  /** Makes the folder appear, with just these of its files. */
  publish(files: readonly string[], replace: boolean, signal: AbortSignal): Promise<void>;
  /** Removes all that was not published. */
  discard(): Promise<void>;
}

export interface FileStore {
  /** Whether all of it is Skein's own, so that it shows nothing. */
  readonly isPrivate: boolean;
  /** Whether reading means downloading, so that it pays to say which bytes are needed. */
  readonly isRemote: boolean;
  /** What lies directly in a folder, by name. */
  list(folder: string, signal: AbortSignal): Promise<Entry[]>;
  /** The file itself, or all those below a folder, but for any with an unwanted path on the way to it. */
  files(entry: Entry, isWanted: (path: string) => boolean, signal: AbortSignal): Promise<StoredFile[]>;
  /** Where the kernel can read the file until `signal` aborts. Given `ranges`, its other bytes may be missing. */
  localPath(file: StoredFile, signal: AbortSignal, ranges?: readonly ByteRange[]): Promise<string>;
  /** Makes a copy of a local file appear whole, or not at all. */
  put(path: string, source: string, overwrite: boolean, signal: AbortSignal): Promise<void>;
  /** Absent where a folder cannot be made to appear whole. */
  draftFolder?(path: string): Promise<DraftFolder>;
  close?(): Promise<void>;
}

export const byName = (a: Entry, b: Entry): number => (a.name < b.name ? -1 : 1);

export const alreadyThere = (path: string): SkeinError =>
  new SkeinError("ALREADY_EXISTS", `${path} exists already. To replace it, add (OVERWRITE)`);
