import { RESERVED_WORDS } from "./keywords.ts";

/** The name as SQL, in double quotes only if it needs them. */
export function quoteIdentifier(name: string): string {
  const plain = /^[A-Za-z_]\w*$/.test(name) && !RESERVED_WORDS.has(name.toUpperCase());
  return plain ? name : `"${name.replaceAll('"', '""')}"`;
}

export function quoteString(text: string): string {
  return `'${text.replaceAll("'", "''")}'`;
}
