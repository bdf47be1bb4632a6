/** Result rows for PostgreSQL's clients: each a line in the text format of COPY. */
import { eachElement, joinTexts } from "../functions/collection/lists.ts";
import { instantOf, sessionZone, toLocal } from "../functions/datetime/clocks.ts";
import type { FormContext, Operand } from "../functions/definition.ts";
import { quoteText } from "../functions/representation.ts";
import { LINE_ESCAPES } from "../types/postgres-text.ts";
import { travelsAsJson } from "../types/postgres-types.ts";
import { isNested, isText, type SqlType, VARCHAR } from "../types/sql-type.ts";
import { jsonOrNull } from "./client-encoding.ts";

const DAY_MS = 86_400_000;

/** The kernel writes the era after the date, and PostgreSQL last. */
function timestampText(moment: string, offset = "''"): string {
  const text = `CAST(${moment} AS VARCHAR)`;
  return `CASE WHEN ${moment} >= DATE '0001-01-01' THEN ${text} || ${offset}
    ELSE replace(${text}, ' (BC)', '') || ${offset} || ' BC' END`;
}

/** The instant on the session's clock, with that clock's offset: `+00`, `+05:30`. */
function zonedText(k: FormContext, value: Operand): string {
  return k.bind(toLocal(k, instantOf(value), sessionZone(k)), (local) => {
    const offset = k.bind(`epoch_us(${local}) - epoch_us(${instantOf(value)})`, (micros) => {
      const size = `CAST(make_timestamp(abs(${micros})) AS TIME)`;
      return `(CASE WHEN ${micros} < 0 THEN '-' ELSE '+' END || regexp_replace(CAST(${size} AS VARCHAR), '(:00){1,2}$', ''))`;
    });
    return timestampText(local, offset);
  });
}

function floatText(value: Operand): string {
  const text = `CAST(${value} AS VARCHAR)`;
  return `CASE WHEN isnan(${value}) THEN 'NaN' WHEN isinf(${value}) THEN replace(${text}, 'inf', 'Infinity')
    WHEN ${value} = trunc(${value}) THEN regexp_replace(${text}, '\\.0$', '') ELSE ${text} END`;
}

function elementText(k: FormContext, element: Operand): string {
  const quoteIfNeeded = (text: string): string =>
    `CASE WHEN regexp_matches(${text}, '(?i)^(null)?$|[\\s\\v,{}"\\\\]')
      THEN '"' || regexp_replace(${text}, '["\\\\]', '\\\\\\0', 'g') || '"' ELSE ${text} END`;
  return `coalesce(${k.bind(textOf(k, element), quoteIfNeeded)}, 'NULL')`;
}

function textOf(k: FormContext, value: Operand): string {
  const { type } = value;
  if (travelsAsJson(type)) return jsonOrNull(k, value);
  switch (type.kind) {
    case "varchar":
    case "json":
      return value.sql;
    case "char":
      return `rpad(${value}, ${type.length}, ' ')`;
    case "boolean":
      return `CASE WHEN ${value} THEN 't' WHEN NOT ${value} THEN 'f' END`;
    case "real":
    case "double":
      return floatText(value);
    case "decimal":
      return k.cast(value, VARCHAR).sql;
    case "varbinary":
      return `'\\x' || lower(hex(${value}))`;
    case "date":
    case "timestamp":
      return timestampText(value.sql);
    case "timestamptz":
      return zonedText(k, value);
    case "intervalDay":
      return `CAST(to_days(CAST(${value} // ${DAY_MS} AS INTEGER)) + to_milliseconds(${value} % ${DAY_MS}) AS VARCHAR)`;
    case "intervalYear":
      return `replace(CAST(to_months(${value}) AS VARCHAR), 'month', 'mon')`;
    case "array": {
      const elements = eachElement(k, value, (element) => elementText(k, element));
      return `CASE WHEN ${value} IS NOT NULL THEN '{' || ${joinTexts(elements, "','")} || '}' END`;
    }
    default:
      return `CAST(${value} AS VARCHAR)`;
  }
}

const mayNeedEscapes = (type: SqlType): boolean =>
  isText(type) || isNested(type) || type.kind === "json" || type.kind === "varbinary";

/** Searching is far cheaper than replacing, and nearly all text has nothing to replace. */
function escapeSql(text: string): string {
  const escapes = Object.entries(LINE_ESCAPES).map((pair) => pair.map(quoteText));
  const found = escapes.map(([character]) => `contains(${text}, ${character})`).join(" OR ");
  const replaced = escapes.reduce((sql, pair) => `replace(${sql}, ${pair.join(", ")})`, text);
  return `CASE WHEN ${found} THEN ${replaced} ELSE ${text} END`;
}

export function postgresLine(k: FormContext, values: readonly Operand[]): string {
  const cells = values.map((value) => {
    const text = textOf(k, value);
    return `coalesce(${mayNeedEscapes(value.type) ? k.bind(text, escapeSql) : text}, '\\N')`;
  });
  return `concat(${cells.join(", '\t', ") || "''"})`;
}
