/** A workload's statements, each with how often it runs. Those that differ only in their constants are one. */

import { createHash } from "node:crypto";
import type { Namespace } from "../../analyzer/names.ts";
import { cast } from "../../sql/grammar/nodes.ts";
import { Lexer, type TokenKind } from "../../sql/lexer.ts";
import { parsePostgresStatement, parseStatement } from "../../sql/parser.ts";
import { preparedDialect } from "../../sql/prepared-text.ts";
import { splitNames } from "../../sql/quoting.ts";
import type { Expression } from "../../sql/syntax/expressions.ts";
import type { PostgresStatement } from "../../sql/syntax/postgres-commands.ts";
import { asSkeinError, type Position, SkeinError } from "../../types/errors.ts";
import { literalType } from "../../types/postgres-coercion.ts";
import { sum } from "../figures.ts";
import { statementsOfScript } from "./script.ts";

export interface WorkloadEntry extends Namespace {
  readonly sql: string;
  /** For EXECUTE, the text of the prepared statement. */
  readonly prepared?: string;
  /** The values of `$n`, where the client sent them apart from the text. */
  readonly parameters?: readonly Expression[];
  /** For a COPY into a table. */
  readonly copiedRows?: number;
  /** Its place in a file. */
  readonly at?: Position;
  readonly weight?: number;
}

/** A statement of the history. Those that an earlier release recorded have none of these fields. */
export interface HistoryEntry extends WorkloadEntry {
  /** When it began, in milliseconds since 1970. */
  readonly time?: number;
  readonly workers?: number;
  /** Absent where a view hides its sizes. */
  readonly exchangedBytes?: number;
}

export interface WeightedEntry extends WorkloadEntry {
  readonly weight: number;
}

export interface Skipped {
  readonly line: number | null;
  readonly reason: string;
  /** How many runs of the workload's statements the advice lacks for it. */
  readonly weight: number;
}

export function toSkipped(error: unknown, { at, weight = 1 }: Pick<WorkloadEntry, "at" | "weight">): Skipped {
  const { reason, position } = asSkeinError(error);
  return { line: at ? Math.max(at.line, position?.line ?? 0) : null, reason, weight };
}

const WEIGHT_COMMENT = /^\s*--\s*weight\s*[:=]\s*(.*?)\s*$/i;
const MAX_WEIGHT = 1e12;

const COMMENT_OR_BLANK = /^\s*(--|$)/;

/** From any of the comment lines above the statement. */
function weightAbove(lines: readonly string[], { line }: Position): number {
  let written: string | undefined;
  for (
    let index = line - 2;
    written === undefined && index >= 0 && COMMENT_OR_BLANK.test(lines[index] ?? "");
    index--
  ) {
    written = WEIGHT_COMMENT.exec(lines[index] ?? "")?.[1];
  }
  if (written === undefined) return 1;
  const weight = Number(written);
  if (weight > 0 && weight <= MAX_WEIGHT) return weight;
  throw new SkeinError("SYNTAX_ERROR", `The weight above it must be a positive number, up to ${MAX_WEIGHT}`);
}

/** USE, SET search_path and PREPARE apply to the statements after them, as they would if the script ran. */
export function entriesOfScript(script: string, start: Namespace): { entries: WorkloadEntry[]; skips: Skipped[] } {
  const { dialect } = start;
  const lines = script.split(/\r\n?|\n/);
  const prepared = new Map<string, string>();
  const entries: WorkloadEntry[] = [];
  const skips: Skipped[] = [];
  let { catalog, schema, searchPath } = start;
  for (const { text: sql, at, unclosed } of statementsOfScript(script, dialect)) {
    let weight = 1;
    try {
      weight = weightAbove(lines, at);
      if (unclosed) throw unclosed;
      const statement = parseStatement(sql, { origin: at, dialect });
      if (statement.kind === "use") {
        catalog = statement.catalog ?? catalog;
        schema = statement.schema;
        searchPath = undefined;
      } else if (statement.kind === "setSearchPath") {
        searchPath = statement.path === undefined ? start.searchPath : splitNames(statement.path, ",");
      } else if (statement.kind === "prepare") prepared.set(statement.name, statement.text);
      else {
        const text = statement.kind === "execute" ? prepared.get(statement.name) : undefined;
        entries.push({ sql, prepared: text, catalog, schema, searchPath, dialect, at, weight });
      }
    } catch (error) {
      skips.push(toSkipped(error, { at, weight }));
    }
  }
  return { entries, skips };
}

const CONSTANTS: ReadonlySet<TokenKind> = new Set([
  "number",
  "string",
  "escapeString",
  "unicodeString",
  "binary",
  "parameter",
]);

/** The statement without its constants, comments and spacing. A number after BY is a column's position, and stays. */
function shapeOf({ sql, dialect }: WorkloadEntry): string {
  const lexer = new Lexer(sql, dialect);
  const words: string[] = [];
  for (let token = lexer.take(); token.kind !== "end" && token.key !== ";"; token = lexer.take()) {
    const isConstant = CONSTANTS.has(token.kind) && words.at(-1) !== "BY" && words.at(-1) !== "IMMEDIATE";
    words.push(isConstant ? "?" : token.key || JSON.stringify(token.text));
  }
  return words.join(" ");
}

/** The same for all runs of a statement, whether its constants are written or sent as parameters. */
export const shapeIdOf = (entry: WorkloadEntry): string =>
  createHash("sha256")
    .update(JSON.stringify([entry.catalog, entry.schema, shapeOf({ ...entry, sql: entry.prepared ?? entry.sql })]))
    .digest("hex")
    .slice(0, 16);

export const weightOf = (entries: readonly { readonly weight: number }[]): number =>
  sum(entries.map(({ weight }) => weight));

/** Groups the entries that differ only in constants. The most frequent come first, also within a group. */
export function groupByShape(entries: readonly WorkloadEntry[]): WeightedEntry[][] {
  const byShape = new Map<string, WeightedEntry[]>();
  for (const entry of entries) {
    const { catalog, schema, searchPath, dialect, prepared, weight = 1 } = entry;
    const shape = JSON.stringify([catalog, schema, searchPath, dialect, prepared, shapeOf(entry)]);
    const group = byShape.get(shape) ?? [];
    group.push({ ...entry, weight });
    byShape.set(shape, group);
  }
  return [...byShape.values()]
    .map((group) => ({ group, weight: weightOf(group) }))
    .sort((a, b) => b.weight - a.weight)
    .map(({ group }) => group.sort((a, b) => b.weight - a.weight));
}

/** The statement that the entry runs in the end. */
export async function statementOf({ sql, prepared, parameters = [], dialect, at }: WorkloadEntry): Promise<{
  statement: PostgresStatement;
  parameters: readonly Expression[];
}> {
  const statement = await parsePostgresStatement(sql, { origin: at, dialect });
  if (statement.kind !== "execute" && statement.kind !== "executeImmediate") return { statement, parameters };
  const text = statement.kind === "execute" ? prepared : statement.text;
  if (text === undefined) throw new SkeinError("NOT_FOUND", "No PREPARE comes before this EXECUTE");
  const inner = parseStatement(text, { dialect: preparedDialect(text) ?? dialect });
  if (inner.kind !== "prepare") return { statement: inner, parameters: statement.parameters };
  // A session keeps the types of the parameters as a PREPARE around the text.
  const typed = statement.parameters.map((value, index) => {
    const type = inner.types?.[index];
    return type ? cast(value, literalType(type), value.at) : value;
  });
  return { statement: inner.statement, parameters: typed };
}
