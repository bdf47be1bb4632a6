/** The kernel reads UTF-8, so text in any other encoding is first copied into that. */
import { randomUUID } from "node:crypto";
import { createReadStream, createWriteStream } from "node:fs";
import { mkdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { PassThrough } from "node:stream";
import { pipeline } from "node:stream/promises";
import { createGunzip } from "node:zlib";
import { reportFailure } from "../../config/background-failures.ts";
import type { StoredFile } from "../../storage/file-store.ts";
import { SkeinError } from "../../types/errors.ts";
import { compressionOf } from "../common/file-names.ts";
import type { LineSource } from "../common/lines.ts";
import type { ReadContext } from "../format.ts";

export const UTF_8 = "utf-8";

/** The standard name of an encoding, if there is one of that label. */
export function findEncoding(label: string): string | undefined {
  try {
    return new TextDecoder(label.replace(/^latin-/i, "latin")).encoding;
  } catch {
    return undefined;
  }
}

async function* decode(chunks: AsyncIterable<Buffer>, encoding: string, maxLength: number): AsyncGenerator<string> {
  const decoder = new TextDecoder(encoding, { fatal: true });
  let length = 0;
  for await (const chunk of chunks) {
    const text = decoder.decode(chunk, { stream: true });
    yield text;
    length += text.length;
    if (length > maxLength) return;
  }
  yield decoder.decode();
}

/** The file as UTF-8, or at least `maxLength` characters of it, until the reader's signal aborts. */
export async function transcodeToUtf8(
  { store, scratchFolder, signal }: ReadContext,
  file: StoredFile,
  encoding: string,
  maxLength = Infinity,
): Promise<LineSource> {
  const compression = compressionOf(file.path);
  const original = await store.localPath(file, signal);
  if (encoding === UTF_8) return { path: original, compression };
  if (compression === "zstd") {
    throw new SkeinError(
      "NOT_SUPPORTED",
      `Cannot read ${file.path}: a .zst file must be UTF-8. Use gzip for ${encoding}`,
    );
  }
  const path = join(scratchFolder, `decoded-${randomUUID()}`);
  const remove = (): Promise<void> => rm(path, { force: true }).catch(reportFailure("clean-up"));
  await mkdir(scratchFolder, { recursive: true, mode: 0o700 });
  const input = createReadStream(original);
  const bytes = compression === "gzip" ? createGunzip() : new PassThrough();
  input.on("error", (error) => bytes.destroy(error)).pipe(bytes);
  try {
    await pipeline(decode(bytes, encoding, maxLength), createWriteStream(path), { signal });
    signal.throwIfAborted();
  } catch (error) {
    await remove();
    signal.throwIfAborted();
    const { code, syscall, message } = error as NodeJS.ErrnoException;
    if (syscall)
      throw new SkeinError("STORAGE_ERROR", `Cannot decode ${file.path}: ${code}`, undefined, { cause: error });
    const problem = code === "ERR_ENCODING_INVALID_ENCODED_DATA" ? `the text is not ${encoding}` : message;
    throw new SkeinError("CORRUPT_FILE", `Cannot read ${file.path}: ${problem}`);
  } finally {
    input.destroy();
  }
  signal.addEventListener("abort", remove, { once: true });
  return { path, compression: "none" };
}
