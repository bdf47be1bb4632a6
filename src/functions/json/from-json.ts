import {
  arrayOf,
  BOOLEAN,
  containsType,
  DOUBLE,
  formatType,
  isNested,
  type RowField,
  type SqlType,
  typeArguments,
  VARCHAR,
} from "../../types/sql-type.ts";
import { checkedMap } from "../collection/entries.ts";
import { eachElement, filtered, held, type Sql, transformed } from "../collection/lists.ts";
import { type FormContext, operand } from "../definition.ts";
import { hosted } from "../hosted.ts";
import { kernelType, packRow, quoteText } from "../representation.ts";
import { childrenOf, parseJson } from "./document.ts";
import { inTrinoSpelling, stringFromJson } from "./kernel-json.ts";
import { isJsonScalar } from "./to-json.ts";
import { compactJson } from "./writing.ts";

export function canReadJsonAs(type: SqlType): boolean {
  if (type.kind === "map" && !isJsonScalar(type.key)) return false;
  return isNested(type) ? typeArguments(type).every(canReadJsonAs) : isJsonScalar(type) || type.kind === "json";
}

const mismatch = (k: FormContext, json: string, type: SqlType): string =>
  k.fail("INVALID_CAST_ARGUMENT", `concat('Cannot cast ''', ${json}, ${quoteText(`' to ${formatType(type)}`)})`);

/** A JSON string, boolean or number, cast as the SQL value that it is. `otherwise` serves anything else but null. */
export function scalarFromJson(k: FormContext, json: string, type: SqlType, otherwise: string): string {
  const from = (sql: string, source: SqlType): Sql => k.cast(operand(sql, source), type);
  const asDouble = from(`CAST(${json} AS DOUBLE)`, DOUBLE);
  const integer = type.kind === "boolean" ? asDouble : from(json, VARCHAR);
  const fraction = type.kind === "decimal" || type.kind === "real" ? integer : asDouble;
  return `CASE WHEN starts_with(${json}, '"') THEN ${from(stringFromJson(json), VARCHAR)}
    WHEN regexp_full_match(${json}, '-?\\d+') THEN ${integer}
    WHEN regexp_full_match(${json}, '-?\\d[-+.eE\\d]*') THEN ${fraction}
    WHEN ${json} IN ('true', 'false') THEN ${from(`(${json} = 'true')`, BOOLEAN)}
    WHEN ${json} <> 'null' THEN ${otherwise} END`;
}

const exactChildren = hosted("json_children", ["varchar"], "array(varchar)", (text) => {
  const node = parseJson(text);
  return node ? childrenOf(node).map((child) => compactJson(child, { number: (digits) => digits })) : null;
});

/** The texts of an array's items or an object's values. The kernel would round a long decimal to a double. */
function children(json: string, wildcard: "$[*]" | "$.*", type: SqlType): string {
  const texts = `CAST(json_extract(${json}, '${wildcard}') AS VARCHAR[])`;
  if (!containsType(type, ({ kind }) => kind === "decimal")) return texts;
  return `CASE WHEN regexp_matches(${json}, '[\\d.]{17}') THEN ${exactChildren(json)} ELSE ${texts} END`;
}

function rowFromArray(k: FormContext, json: string, type: SqlType): string {
  const types = typeArguments(type);
  return held(k, children(json, "$[*]", type), (items) => {
    const fields = types.map((field, index) => fromChild(k, `list_extract(${items}, ${index + 1})`, field));
    return `CASE WHEN len(${items}) = ${types.length} THEN ${packRow(fields)} ELSE ${mismatch(k, json, type)} END`;
  });
}

/** Keys are matched in lower case, and no field may be given twice. */
function rowFromObject(k: FormContext, json: string, type: SqlType, fields: readonly RowField[]): string {
  const names = fields.flatMap(({ name }) => (name === undefined ? [] : [quoteText(name)]));
  if (names.length < fields.length) return mismatch(k, json, type);
  return held(
    k,
    transformed(k, `json_keys(${json})`, (key) => `lower(${key})`),
    (keys) =>
      held(k, children(json, "$.*", type), (values) => {
        const row = packRow(
          fields.map((field, index) =>
            fromChild(k, `list_extract(${values}, list_position(${keys}, ${names[index]}))`, field.type),
          ),
        );
        const used = filtered(k, keys, (key) => `${key} IN (${names.join(", ")})`);
        return `CASE WHEN len(${used}) = list_unique(${used}) THEN ${row} ELSE ${mismatch(k, json, type)} END`;
      }),
  );
}

function fromChild(k: FormContext, json: string, type: SqlType): string {
  return type.kind === "json" ? inTrinoSpelling(k, json) : fromJson(k, json, type);
}

export function fromJson(k: FormContext, text: Sql, type: SqlType): string {
  const value = held(k, text, (json) => {
    const each = (wildcard: "$[*]" | "$.*", inner: SqlType): string =>
      transformed(k, children(json, wildcard, type), (child) => fromChild(k, child, inner));
    const byShape = (shapes: Record<string, string>): string => {
      const branches = Object.entries(shapes).map(([open, sql]) => `WHEN starts_with(${json}, '${open}') THEN ${sql}`);
      return `CASE ${branches.join(" ")} WHEN ${json} <> 'null' THEN ${mismatch(k, json, type)} END`;
    };
    switch (type.kind) {
      case "array":
        return byShape({ "[": each("$[*]", type.element) });
      case "map": {
        const keys = eachElement(k, operand(`json_keys(${json})`, arrayOf(VARCHAR)), (key) => k.cast(key, type.key));
        return byShape({ "{": checkedMap(k, type, keys, each("$.*", type.value), "INVALID_CAST_ARGUMENT") });
      }
      case "row":
        return byShape({ "[": rowFromArray(k, json, type), "{": rowFromObject(k, json, type, type.fields) });
      case "varchar":
        return fitting(
          k,
          scalarFromJson(k, json, VARCHAR, mismatch(k, json, type)),
          type.length,
          mismatch(k, json, type),
        );
      default:
        return scalarFromJson(k, json, type, mismatch(k, json, type));
    }
  });
  return `CAST(${value} AS ${kernelType(type)})`;
}

/** Text from JSON is never cut to fit. */
const fitting = (k: FormContext, value: string, length: number | undefined, otherwise: string): string =>
  length === undefined
    ? value
    : held(k, value, (text) => `CASE WHEN length(${text}) > ${length} THEN ${otherwise} ELSE ${text} END`);
