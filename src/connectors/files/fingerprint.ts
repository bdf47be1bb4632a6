/** Tells files apart by their content, without reading all of it. */
import { createHash } from "node:crypto";
import type { ReadableStore, StoredFile } from "../../storage/file-store.ts";
import { readBytes } from "../../storage/reads.ts";

const FINGERPRINT_BYTES = 16_384;

/**
 * A hash of the start and the end of a file, where headers and footers are. What was appended since it was listed does
 * not count. S3 needs none: all nodes see one ETag.
 */
export async function computeFingerprint(store: ReadableStore, file: StoredFile, signal: AbortSignal): Promise<string> {
  if (store.isRemote) return "";
  const hash = createHash("sha256").update(
    await readBytes(store, file, 0, Math.min(file.size, FINGERPRINT_BYTES), signal),
  );
  if (file.size > FINGERPRINT_BYTES)
    hash.update(await readBytes(store, file, -FINGERPRINT_BYTES, FINGERPRINT_BYTES, signal));
  return hash.digest("base64url").slice(0, 22);
}
