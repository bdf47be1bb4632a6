import { open, stat } from "node:fs/promises";
import { crc32 } from "node:zlib";
import { LRUCache } from "lru-cache";
import { SkeinError } from "../types/errors.ts";

/** What a file was when it was written. */
export interface ExpectedFile {
  readonly key: string;
  readonly bytes: number;
  /** Without one, only the size is verified. */
  readonly checksum?: string;
}

/** A chunk holds the event loop for under a millisecond. */
const CHUNK_BYTES = 2 ** 20;
const MAX_REMEMBERED_FILES = 100_000;

/** Such as `crc32:cbf43926`. */
export async function computeChecksum(path: string): Promise<string> {
  const file = await open(path, "r");
  try {
    const chunk = Buffer.allocUnsafe(Math.min(CHUNK_BYTES, (await file.stat()).size));
    let sum = 0;
    for (;;) {
      const { bytesRead } = await file.read(chunk, 0, chunk.length, null);
      if (bytesRead === 0) return `crc32:${sum.toString(16).padStart(8, "0")}`;
      sum = crc32(chunk.subarray(0, bytesRead), sum);
    }
  } finally {
    await file.close();
  }
}

/** Verifies local files. It reads each once, and again only when the file system says that it has changed. */
export class FileVerifier {
  private readonly computed = new LRUCache<string, { version: string; checksum: Promise<string> }>({
    // `max` would allocate all its room up front.
    maxSize: MAX_REMEMBERED_FILES,
    sizeCalculation: () => 1,
  });

  /** Fails unless `path` has the file's bytes. Errors call it `shownAs`. */
  async verify(path: string, expected: ExpectedFile, shownAs = path): Promise<void> {
    const damage = await this.findDamage(path, expected).catch((error: NodeJS.ErrnoException) => {
      const problem = error.code === "ENOENT" ? "is missing" : `cannot be read: ${error.code ?? error.message}`;
      throw new SkeinError("STORAGE_ERROR", `${shownAs} ${problem}`, undefined, { cause: error });
    });
    if (damage) throw new SkeinError("CORRUPT_FILE", `${shownAs} is damaged: ${damage}`);
  }

  private async findDamage(path: string, expected: ExpectedFile): Promise<string | undefined> {
    const { ino, size, mtimeMs, ctimeMs } = await stat(path);
    const version = `${ino} ${mtimeMs} ${ctimeMs}`;
    if (size !== expected.bytes) return `it has ${size} of its ${expected.bytes} bytes`;
    if (expected.checksum === undefined) return undefined;
    let entry = this.computed.get(path);
    if (entry?.version !== version) {
      entry = { version, checksum: computeChecksum(path) };
      this.computed.set(path, entry);
    }
    let found: string | undefined;
    try {
      found = await entry.checksum;
    } finally {
      // The next reading may go better.
      if (found !== expected.checksum) this.computed.delete(path);
    }
    return found === expected.checksum ? undefined : `its checksum is ${found}, and should be ${expected.checksum}`;
  }
}
