import { BOOLEAN, DOUBLE, isInteger, isNested, type SqlType, typeArguments, VARCHAR } from "../../types/sql-type.ts";
import { buildMap } from "../collection/entries.ts";
import { bindOnce, bindOperandOnce, eachElement, fieldOf, type Sql, unlessNull } from "../collection/lists.ts";
import { type FormContext, type Operand, operand } from "../definition.ts";
import { trimmed } from "../postgres/json/kernel-text.ts";
import { kernelType, packRow } from "../representation.ts";
import { hasFraction, stringFromJson } from "./kernel-json.ts";
import { mismatch, outlineOf } from "./outline.ts";
import { isJsonScalar } from "./to-json.ts";

export function canReadJsonAs(type: SqlType): boolean {
  if (type.kind === "map" && !isJsonScalar(type.key)) return false;
  return isNested(type) ? typeArguments(type).every(canReadJsonAs) : isJsonScalar(type) || type.kind === "json";
}

/** A JSON string, boolean or number, cast as the SQL value that it is. `otherwise` serves anything else but null. */
export function scalarFromJson(k: FormContext, json: Sql, type: SqlType, otherwise: string): string {
  const from = (sql: string, source: SqlType): Sql => k.cast(operand(sql, source), type);
  const asDouble = from(`CAST(${json} AS DOUBLE)`, DOUBLE);
  const integer = type.kind === "boolean" ? asDouble : from(`${json}`, VARCHAR);
  const fraction = type.kind === "decimal" || type.kind === "real" ? integer : asDouble;
  // The kernel would round a fraction.
  const usual = isInteger(type)
    ? `WHEN CAST(TRY_CAST(${json} AS ${type.kind}) AS VARCHAR) = ${json} THEN CAST(${json} AS ${type.kind})`
    : "";
  return `CASE WHEN starts_with(${json}, '"') THEN ${from(stringFromJson(json), VARCHAR)} ${usual}
    WHEN ${json} IN ('true', 'false') THEN ${from(`(${json} = 'true')`, BOOLEAN)}
    WHEN regexp_full_match(${json}, '-?\\d[-+.eE\\d]*') THEN CASE WHEN ${hasFraction(json)} THEN ${fraction} ELSE ${integer} END
    WHEN ${json} <> 'null' THEN ${otherwise} END`;
}

/** Text from JSON is never cut to fit. */
function scalarOrFailure(k: FormContext, json: Operand, type: SqlType): string {
  const failure = mismatch(k, json, type);
  if (type.kind !== "varchar" || type.length === undefined) return scalarFromJson(k, json, type, failure);
  return k.bind(
    scalarFromJson(k, json, VARCHAR, failure),
    (text) => `CASE WHEN length(${text}) > ${type.length} THEN ${failure} ELSE ${text} END`,
  );
}

/** A row opens no lambda, since each level of those doubles the kernel's work of planning. */
function fromOutline(k: FormContext, outline: Operand, type: SqlType): Sql {
  const each = (list: Operand, inner: SqlType): string => eachElement(k, list, (item) => fromOutline(k, item, inner));
  switch (type.kind) {
    case "json":
      return outline;
    case "array":
      return each(outline, type.element);
    case "map": {
      const keys = eachElement(k, fieldOf(outline, 0), (key) => k.cast(key, type.key));
      return buildMap(k, type, keys, each(fieldOf(outline, 1), type.value), "INVALID_CAST_ARGUMENT");
    }
    case "row":
      return unlessNull(
        [outline],
        packRow(type.fields.map((field, index) => fromOutline(k, fieldOf(outline, index), field.type))),
      );
    default:
      return `CAST(${scalarOrFailure(k, outline, type)} AS ${kernelType(type)})`;
  }
}

export function fromJson(k: FormContext, written: Operand): string {
  // PostgreSQL's dialect keeps a value as it is written.
  return bindOperandOnce(k, operand(trimmed(written), written.type), (json) => {
    const outline = isNested(k.result) ? outlineOf(k, json, k.result) : json;
    if (k.result.kind === "array") return fromOutline(k, outline, k.result);
    return bindOnce(k, outline, (name) => fromOutline(k, operand(name, outline.type), k.result));
  });
}
