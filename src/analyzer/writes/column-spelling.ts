/** Where case does not count, gives the columns that a statement lists the spelling that its table has for them. */

import type { QualifiedName } from "../../sql/syntax/names.ts";
import type { Statement } from "../../sql/syntax/statements.ts";
import type { Dialect } from "../../types/dialect.ts";
import { present, withPosition } from "../../types/errors.ts";
import { onlySpelling } from "../name-resolution.ts";
import type { LoadedTable } from "../tables.ts";

type Spell = (name: string) => string;

/** The parts of a statement that hold names of its table's columns, or lead to those. Expressions resolve their own. */
const NAMING_PARTS = new Set([
  "column",
  "columns",
  "assignments",
  "clauses",
  "change",
  "changes",
  "distribution",
  "layout",
  "sortKey",
  "constraint",
  "onConflict",
]);

function respell(part: unknown, spell: Spell): unknown {
  if (typeof part === "string") return spell(part);
  if (Array.isArray(part)) return part.map((item) => respell(item, spell));
  if (typeof part !== "object" || part === null) return part;
  const isColumnName = (key: string): boolean => key === "name" && "type" in part;
  return Object.fromEntries(
    Object.entries(part).map(([key, value]) => [
      key,
      NAMING_PARTS.has(key) || isColumnName(key) ? respell(value, spell) : value,
    ]),
  );
}

function targetOf(statement: Statement): QualifiedName | undefined {
  switch (statement.kind) {
    case "insert":
    case "update":
    case "merge":
    case "copyFrom":
      return statement.table.name;
    case "alterTable":
      return statement.name;
    case "comment":
      return statement.target === "column"
        ? { ...statement.name, parts: statement.name.parts.slice(0, -1) }
        : undefined;
    default:
      return undefined;
  }
}

export async function respellColumns<S extends Statement>(
  statement: S,
  dialect: Dialect | undefined,
  findTable: (name: QualifiedName) => Promise<LoadedTable | undefined>,
): Promise<S> {
  const target = targetOf(statement);
  if (!target) return statement;
  // The statement's analysis reports what is wrong with its table.
  const table = await findTable(target).catch(() => undefined);
  if (!table || (dialect === "postgresql" && !table.ignoresCase)) return statement;
  const stored = table.metadata.columns.map(({ name }) => name);
  const capitalized = stored.filter((name) => name !== name.toLowerCase());
  const spell: Spell = (name) => {
    const lower = name.toLowerCase();
    const namesakes = capitalized.filter((each) => each.toLowerCase() === lower);
    if (namesakes.length === 0) return lower;
    return withPosition(statement.at, () =>
      onlySpelling(name, stored.includes(lower) ? [lower, ...namesakes] : namesakes),
    );
  };
  if (statement.kind !== "comment") return respell(statement, spell) as S;
  return { ...statement, name: { ...target, parts: [...target.parts, spell(present(statement.name.parts.at(-1)))] } };
}
