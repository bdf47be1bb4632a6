import { SkeinError } from "../types/errors.ts";
import { nearest } from "../types/suggestions.ts";
import { fileText } from "./text-file.ts";

export interface ConfigProperty {
  readonly key: string;
  /** May be a secret, so no message repeats it. */
  readonly value: string;
  /** `file:line`. */
  readonly place: string;
}

const ENTRY = /^([A-Za-z][\w.-]*)\s*[=:]\s*(.*)$/s;
const SUBSTITUTION = /\\(u[\da-fA-F]{4}|.?)|\$\{ENV:([^}]*)(\}?)/gs;
const ESCAPABLE = new Set("\\:=#!$ ");

export const configurationError = (place: string, reason: string): SkeinError =>
  new SkeinError("CONFIGURATION_INVALID", `${place}: ${reason}`);

/** Lines without blanks and comments, each joined to the next if it ends in a backslash. */
function logicalLines(text: string): { text: string; line: number }[] {
  const lines: { text: string; line: number }[] = [];
  let open: { text: string; line: number } | undefined;
  for (const [index, raw] of text.split(/\r\n|\r|\n/).entries()) {
    const line = raw.trim();
    if (!open && /^([#!]|$)/.test(line)) continue;
    const current = open ?? { text: "", line: index + 1 };
    if (!open) lines.push(current);
    const continues = line.replaceAll("\\\\", "").endsWith("\\");
    current.text += continues ? line.slice(0, -1) : line;
    open = continues ? current : undefined;
  }
  return lines;
}

function expand({ key, value, place }: ConfigProperty, environment: NodeJS.ProcessEnv): string {
  return value.replace(SUBSTITUTION, (_, escaped: string | undefined, variable: string, brace: string) => {
    if (escaped !== undefined) {
      if (ESCAPABLE.has(escaped)) return escaped;
      if (escaped.length > 1) return String.fromCharCode(Number.parseInt(escaped.slice(1), 16));
      // Java would read C:\temp\new as a tab and a line break.
      throw configurationError(place, `The value of ${key} has a lone backslash. Write it twice`);
    }
    if (!brace || !/^\w+$/.test(variable)) {
      throw configurationError(place, `The value of ${key} must name a variable as \${ENV:NAME}`);
    }
    const found = environment[variable];
    if (typeof found === "string") return found;
    throw configurationError(place, `${key} needs the environment variable ${variable}, which is not set`);
  });
}

/** Reads Java's properties format, as Presto uses it, and fills in `${ENV:NAME}`. */
export function parseProperties(
  text: string,
  file: string,
  environment: NodeJS.ProcessEnv = process.env,
): ConfigProperty[] {
  const properties = new Map<string, ConfigProperty>();
  for (const { text: entry, line } of logicalLines(text)) {
    const place = `${file}:${line}`;
    const [, key, value = ""] = ENTRY.exec(entry) ?? [];
    if (key === undefined) throw configurationError(place, "Expected key=value");
    const earlier = properties.get(key);
    if (earlier) throw configurationError(place, `${key} is already set at ${earlier.place}`);
    properties.set(key, { key, value: expand({ key, value, place }, environment), place });
  }
  return [...properties.values()];
}

export function refuseUnknownKeys(properties: readonly ConfigProperty[], known: readonly string[]): void {
  const stray = properties.find(({ key }) => !known.includes(key));
  if (!stray) return;
  const suggestion = nearest(stray.key, known, Infinity);
  const hint = suggestion === undefined ? "" : `. Did you mean '${suggestion}'?`;
  throw configurationError(stray.place, `Unknown key '${stray.key}'${hint}`);
}

export const readProperties = (file: string): ConfigProperty[] => parseProperties(fileText(file), file);

export function parseProperty<T>(
  { key, value, place }: ConfigProperty,
  expected: string,
  parse: (text: string) => T | undefined,
): T {
  const parsed = parse(value);
  if (parsed === undefined) throw configurationError(place, `${key} must be ${expected}`);
  return parsed;
}
