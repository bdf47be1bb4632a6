export interface StoredFile {
  readonly key: string;
  readonly bytes: number;
  /** Without one, only the size is verified. */
  readonly checksum?: string;
}

/** Durable, immutable files, named by keys such as `tables/17/a.parquet`. Every node sees the same ones. */
export interface FileStore {
  /** A new local folder for the kernel to write in. It is the key `staging/NAME` until it is removed. */
  stage(name: string): Promise<string>;
  /** Moves staged files into a folder of the store. Once it resolves, they survive a power cut. */
  publish(
    folder: string,
    files: readonly { readonly path: string; readonly name: string }[],
    signal?: AbortSignal,
  ): Promise<void>;
  /** Where the kernel can read these files, until `signal` aborts. Fails if one is missing or damaged. */
  localPaths(files: readonly StoredFile[], signal: AbortSignal): Promise<readonly string[]>;
  /** The names directly in a folder. A missing folder has none. */
  list(folder: string): Promise<readonly string[]>;
  /** Removes a file, or a folder with all that is in it, if it is there. Only files' names have an extension. */
  remove(key: string): Promise<void>;
  /** Removes a folder only if nothing is in it. */
  removeIfEmpty(folder: string): Promise<void>;
  /** Gives a file another key. False if it is not there. */
  move(from: string, to: string): Promise<boolean>;
  /** Makes a file of which only the name matters, durably. After that, the mark that it `replaces` goes. */
  mark(key: string, replaces?: string): Promise<void>;
  /** A key as a path or URL, for messages. */
  describe(key: string): string;
  close?(): Promise<void>;
}

export const STAGING = "staging";

export const MARK_CONTENT = "Part of a Skein warehouse. Keep it, under this name.\n";
