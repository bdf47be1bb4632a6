/** A map, a row or a nested array arrives as JSON. The cast from JSON would round numbers and drop keys in silence. */
import { isIntegerText, type JsonNode, type Member, parseJson } from "../../functions/json/document.ts";
import { writeJson } from "../../functions/json/writing.ts";
import { SkeinError } from "../../types/errors.ts";
import { wouldRound } from "../../types/excess-digits.ts";
import { decimal, formatType, isInteger, MAX_DECIMAL_PRECISION, type SqlType } from "../../types/sql-type.ts";

const WHOLE_NUMBER = decimal(MAX_DECIMAL_PRECISION, 0);

export const doesNotFit = (text: string, type: SqlType): SkeinError =>
  new SkeinError("INVALID_CAST_ARGUMENT", `'${text.slice(0, 100)}' does not fit ${formatType(type)}`);

const noSuchField = (key: string, type: SqlType): SkeinError =>
  new SkeinError("INVALID_CAST_ARGUMENT", `The key '${key.slice(0, 100)}' is no field of ${formatType(type)}`);

/** A number with a fraction or an exponent is read as a double. */
function wouldAlterNumber(text: string, type: SqlType): boolean {
  if (type.kind === "boolean") return !/^[01](\.0+)?$/.test(text);
  if (isIntegerText(text)) return false;
  if (isInteger(type)) return wouldRound(text, WHOLE_NUMBER) || !Number.isSafeInteger(Number(text));
  return type.kind === "varchar";
}

function refuseRepeatedKeys(members: readonly Member[]): void {
  const seen = new Set<string>();
  for (const [key] of members) {
    if (seen.has(key)) throw new SkeinError("INVALID_CAST_ARGUMENT", `The key '${key.slice(0, 100)}' is given twice`);
    seen.add(key);
  }
}

function exactMember([key, value]: Member, type: SqlType & { kind: "map" | "row" }): Member {
  if (type.kind === "map") {
    if (wouldRound(key, type.key)) throw doesNotFit(key, type.key);
    return [key, exactNode(value, type.value)];
  }
  const field = type.fields.find(({ name }) => name === key.toLowerCase());
  if (!field && value.kind !== "null") throw noSuchField(key, type);
  return [key, field ? exactNode(value, field.type) : value];
}

/** JSON that has another structure than the type is left to the cast, which refuses it. */
function exactNode(node: JsonNode, type: SqlType): JsonNode {
  if (node.kind === "array") {
    const items = node.items.map((item, index) => {
      const itemType = type.kind === "row" ? type.fields[index]?.type : type.kind === "array" && type.element;
      return itemType ? exactNode(item, itemType) : item;
    });
    return { kind: "array", items };
  }
  if (node.kind === "object") {
    if (type.kind !== "map" && type.kind !== "row") return node;
    refuseRepeatedKeys(node.members);
    return { kind: "object", members: node.members.map((member) => exactMember(member, type)) };
  }
  if (node.kind !== "string" && node.kind !== "number") return node;
  if (wouldRound(node.text, type) || (node.kind === "number" && wouldAlterNumber(node.text, type)))
    throw doesNotFit(node.text, type);
  // As a string, it keeps the digits that a double lacks.
  return type.kind === "decimal" ? { kind: "string", text: node.text } : node;
}

/** JSON text whose cast to `type` keeps all that `text` holds. Fails if there is none. */
export function toExactJson(text: string, type: SqlType): string {
  const node = parseJson(text);
  return node ? writeJson(exactNode(node, type), { number: (digits) => digits }) : text;
}
