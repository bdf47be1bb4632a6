import type { FormContext, Operand } from "../functions/definition.ts";
import { outputText } from "../functions/postgres/family.ts";
import { quoteText } from "../functions/representation.ts";
import { LINE_ESCAPES } from "../types/postgres-text.ts";
import { travelsAsJson } from "../types/postgres-types.ts";
import { isJson, isNested, isText, type SqlType } from "../types/sql-type.ts";
import { jsonOrNull } from "./client-encoding.ts";

/** The value's text, not yet escaped, or NULL. */
export const postgresCell = (k: FormContext, value: Operand): string =>
  travelsAsJson(value.type, k.environment.dialect) ? jsonOrNull(k, value) : outputText(k, value).sql;

const mayNeedEscapes = (type: SqlType): boolean =>
  isText(type) || isNested(type) || isJson(type) || type.kind === "varbinary";

/** Searching is far cheaper than replacing, and nearly all text has nothing to replace. */
function escapeSql(text: string): string {
  const escapes = Object.entries(LINE_ESCAPES).map((pair) => pair.map(quoteText));
  const found = escapes.map(([character]) => `contains(${text}, ${character})`).join(" OR ");
  const replaced = escapes.reduce((sql, pair) => `replace(${sql}, ${pair.join(", ")})`, text);
  return `CASE WHEN ${found} THEN ${replaced} ELSE ${text} END`;
}

export function postgresLine(k: FormContext, values: readonly Operand[]): string {
  const cells = values.map((value) => {
    const text = postgresCell(k, value);
    return `coalesce(${mayNeedEscapes(value.type) ? k.bind(text, escapeSql) : text}, '\\N')`;
  });
  return `concat(${cells.join(", '\t', ") || "''"})`;
}
