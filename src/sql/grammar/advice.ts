import { parseBytes } from "../../config/units.ts";
import type { Position } from "../../types/errors.ts";
import type { Cursor } from "../cursor.ts";
import { MAX_ADVISED_NODES } from "../limits.ts";
import type { AdvisorStatement } from "../syntax/advice.ts";
import { type AdviceOptions, DIALECT_NAMES, type ShowDistribution } from "../syntax/advice.ts";
import { syntaxError } from "../syntax-errors.ts";
import { stringValue } from "./literals.ts";
import { identifierList, qualifiedName } from "./names.ts";

function nodes(cursor: Cursor): AdviceOptions {
  const { kind, text, at } = cursor.advance();
  const count = kind === "number" ? Number(text) : 0;
  if (Number.isInteger(count) && count >= 2 && count <= MAX_ADVISED_NODES) return { nodes: count };
  throw syntaxError(`The number of nodes must be a whole number from 2 to ${MAX_ADVISED_NODES}`, at);
}

function oneOf<const Choice extends string>(cursor: Cursor, choices: readonly Choice[]): Choice {
  const { at } = cursor;
  const given = stringValue(cursor).toLowerCase();
  const choice = choices.find((each) => each === given);
  if (choice) return choice;
  throw syntaxError(`Expected one of ${choices.map((each) => `'${each}'`).join(", ")}`, at);
}

function byteSize(cursor: Cursor): number {
  const { at } = cursor;
  const bytes = parseBytes(stringValue(cursor));
  if (bytes === undefined) throw syntaxError("Expected a size such as '0B', '512MB' or '8GB'", at);
  return bytes;
}

const OPTIONS = {
  nodes,
  dialect: (cursor) => ({ dialect: oneOf(cursor, DIALECT_NAMES) }),
  workload: (cursor) => ({ workload: stringValue(cursor) }),
  replication_budget: (cursor) => ({ replicationBudget: byteSize(cursor) }),
  storage_budget: (cursor) => ({ storageBudget: byteSize(cursor) }),
  format: (cursor) => ({ format: oneOf(cursor, ["table", "json"]) }),
} satisfies Record<string, (cursor: Cursor) => AdviceOptions>;

function options(cursor: Cursor, ...names: readonly (keyof typeof OPTIONS)[]): AdviceOptions {
  const given = new Map<string, AdviceOptions>();
  const option = (): void => {
    const { at } = cursor;
    const name = cursor.expectOneOf(...names);
    if (given.has(name)) throw syntaxError(`The option ${name} is given twice`, at);
    cursor.expect("=");
    given.set(name, OPTIONS[name](cursor));
  };
  if (cursor.accept("WITH")) cursor.parenthesizedList(option);
  return Object.assign({}, ...given.values());
}

export function advise(cursor: Cursor, at: Position): AdvisorStatement {
  if (cursor.accept("RECORD")) return { kind: "recordAdvice", advice: stringValue(cursor), at };
  if (cursor.accept("VERIFY")) return { kind: "verifyAdvice", ...options(cursor, "format"), at };
  cursor.expect("DISTRIBUTION");
  const tables = cursor.accept("FOR") ? cursor.list(qualifiedName) : [];
  const chosen = options(cursor, "nodes", "dialect", "workload", "replication_budget", "storage_budget", "format");
  return { kind: "adviseDistribution", tables, ...chosen, at };
}

/** What follows SHOW DISTRIBUTION. */
export function showDistribution(cursor: Cursor, at: Position): ShowDistribution {
  cursor.expect("FOR");
  const table = qualifiedName(cursor);
  const key = cursor.accept("BY") ? { at: cursor.at, columns: identifierList(cursor) } : undefined;
  return { kind: "showDistribution", table, key, ...options(cursor, "nodes", "dialect"), at };
}
