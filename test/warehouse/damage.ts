import { readdirSync, readFileSync, rmSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/** Each harms a file at the point `at`, from 0 up to 1 of its length. */
export const DAMAGE = {
  flip(path, at = 0.5) {
    const bytes = readFileSync(path);
    if (bytes.length === 0) return writeFileSync(path, "x");
    const bit = Math.floor(at * bytes.length * 8);
    bytes[bit >> 3] ^= 1 << (bit & 7);
    writeFileSync(path, bytes);
  },
  cut: (path, at = 0.5) => truncateSync(path, Math.floor(at * statSync(path).size)),
  remove: (path) => rmSync(path),
};

export const filesIn = (folder) =>
  readdirSync(folder, { recursive: true })
    .map(String)
    .filter((name) => statSync(join(folder, name)).isFile())
    .sort();

/** Every file's bytes, for showing that nothing has changed. */
export const contentsOf = (folder) =>
  Object.fromEntries(filesIn(folder).map((name) => [name, readFileSync(join(folder, name), "base64")]));
