/** What a files catalog adds to a file store: Skein's own files are private, and a folder is written as a draft. */

import type { Entry, FileStore, ReadableStore } from "../../../storage/file-store.ts";
import type { Json } from "../../../types/json.ts";

/** What the tasks know of a table's folder that they are writing. */
export type Draft = {
  readonly path: string;
  /** The name of each of its files has this. */
  readonly id: string;
  /** Where the kernel of any node can write files. Without it, each writes on its own disk. */
  readonly local?: string;
};

/** A file that waits to be published. */
export type DraftPart = {
  /** Within the table's folder. */
  readonly path: string;
  /** Where it is meanwhile, in the root's own terms. */
  readonly staged: Json;
};

export interface DraftFolder {
  readonly draft: Draft;
  /** Makes the folder appear, with just these parts. */
  publish(parts: readonly DraftPart[], signal: AbortSignal): Promise<void>;
  /** Removes all that was not published. */
  discard(): Promise<void>;
}

export interface CatalogRoot extends ReadableStore, Pick<FileStore, "put" | "remove" | "close"> {
  /** Whether all of it is Skein's own, so that it shows nothing. */
  readonly isPrivate: boolean;
  /** `isListed` says that the folder is there. Unless `overwrite`, it fails if that makes it a table. */
  draftFolder(path: string, isListed: boolean, overwrite: boolean, signal: AbortSignal): Promise<DraftFolder>;
  /** In a task: adds a file that the kernel has written. */
  stagePart(draft: Draft, local: string, path: string, signal: AbortSignal): Promise<DraftPart>;
}

/** The same root, which lists each folder once. The tables of one statement share their root and mostly their schema. */
export function withRememberedListings(root: CatalogRoot): CatalogRoot {
  const listings = new Map<string, Promise<Entry[]>>();
  return {
    ...root,
    list(folder, signal) {
      const listing = listings.get(folder) ?? root.list(folder, signal);
      listings.set(folder, listing);
      return listing;
    },
  };
}
