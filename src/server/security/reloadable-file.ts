import type { SettingsFile } from "../../config/security-settings.ts";
import { fileText } from "../../config/text-file.ts";

export type ReloadErrorHandler = (message: string) => void;

/**
 * The parsed file, reloaded on the first use after each refresh period. An error in the first load is thrown. If a
 * reload fails, the last good value stays in force, so that a typo does not lock everyone out.
 */
export function reloadableFile<T>(
  { path, refreshMs = Infinity }: SettingsFile,
  parse: (text: string, file: string) => T,
  onError: ReloadErrorHandler,
): () => T {
  let text = fileText(path);
  let value = parse(text, path);
  let readAt = performance.now();
  return () => {
    if (performance.now() - readAt < refreshMs) return value;
    readAt = performance.now();
    try {
      const latest = fileText(path);
      if (latest !== text) {
        value = parse(latest, path);
        text = latest;
      }
    } catch (error) {
      onError(`${(error as Error).message}. What the file said before stays in force`);
    }
    return value;
  };
}

export interface KeyValueLine {
  readonly name: string;
  readonly value: string;
  /** `file:line`. */
  readonly place: string;
}

/** The lines `name:value`, without blank ones and comments. The name is empty where a line has no colon. */
export function parseKeyValueLines(text: string, file: string): KeyValueLine[] {
  return text.split("\n").flatMap((raw, index) => {
    const line = raw.trim();
    if (line === "" || line.startsWith("#")) return [];
    const cut = line.indexOf(":");
    const name = line.slice(0, Math.max(0, cut)).trim();
    return [{ name, value: line.slice(cut + 1).trim(), place: `${file}:${index + 1}` }];
  });
}
