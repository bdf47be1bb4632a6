import { isText, type SqlType } from "../../types/sql-type.ts";
import { type Conversion, never } from "../conversion.ts";
import type { FormContext, Operand } from "../definition.ts";
import { characterCount, lengthOf } from "./forms.ts";

const UUID_LENGTH = 36;
const UUID_GROUPS = [8, 4, 4, 4, 12];
const UUID_PATTERN = UUID_GROUPS.map((digits) => `[0-9a-fA-F]{${digits}}`).join("-");
/** Trino reads each group as a number of up to 63 bits, wherever the dashes are, and keeps its low digits. */
const LOOSE_UUID_PATTERN = UUID_GROUPS.map(() => "\\+?0*[0-7]?[0-9a-fA-F]{1,15}").join("-");

const capacityOf = (type: SqlType): number => lengthOf(type) ?? Infinity;

function resize({ result }: FormContext, value: Operand): string {
  const { type } = value;
  if (type.kind === "char" && result.kind === "varchar") {
    return `rpad(${value}, ${Math.min(type.length, capacityOf(result))}, ' ')`;
  }
  const fits = capacityOf(type) <= capacityOf(result);
  if (fits && type.kind === result.kind) return value.sql;
  const cut = fits ? value.sql : `substr(${value}, 1, ${capacityOf(result)})`;
  return result.kind === "char" ? `rtrim(${cut}, ' ')` : cut;
}

function resizeConstant(text: string, from: SqlType, to: SqlType): string {
  const padded = from.kind === "char" ? text + " ".repeat(from.length - characterCount(text)) : text;
  const cut = padded.length > capacityOf(to) ? [...padded].slice(0, capacityOf(to)).join("") : padded;
  return to.kind === "char" ? cut.replace(/(?<! ) +$/, "") : cut;
}

function parseUuid(k: FormContext, text: Operand): string {
  const groups = UUID_GROUPS.map(
    (digits, index) => `right(lpad(ltrim(split_part(${text}, '-', ${index + 1}), '+'), 32, '0'), ${digits})`,
  );
  return `CASE WHEN regexp_full_match(${text}, '${UUID_PATTERN}') THEN TRY_CAST(${text} AS UUID)
    WHEN length(${text}) = ${UUID_LENGTH} AND regexp_full_match(${text}, '${LOOSE_UUID_PATTERN}')
      THEN TRY_CAST(${groups.join(" || ")} AS UUID)
    WHEN ${text} IS NOT NULL THEN ${k.fail("INVALID_CAST_ARGUMENT", `'Cannot cast value to UUID: ' || ${text}`)} END`;
}

export const TEXT_CONVERSIONS: readonly Conversion[] = [
  {
    applies: (from, to) => isText(from) && isText(to),
    sql: resize,
    mayFail: never,
    fold: ({ value, type }, to) => resizeConstant(String(value), type, to),
  },
  {
    applies: (from, to) => from.kind === "varchar" && to.kind === "varbinary",
    sql: (_, text) => `encode(${text})`,
    mayFail: never,
    fold: ({ value }) => Buffer.from(String(value)).toString("hex"),
  },
  {
    applies: (from, to) => from.kind === "varchar" && to.kind === "uuid",
    sql: parseUuid,
    fold: ({ value }) =>
      new RegExp(`^${UUID_PATTERN}$`).test(String(value)) ? String(value).toLowerCase() : undefined,
  },
  {
    applies: (from, to) => from.kind === "uuid" && to.kind === "varchar" && capacityOf(to) >= UUID_LENGTH,
    sql: (_, uuid) => `CAST(${uuid} AS VARCHAR)`,
    mayFail: never,
    fold: ({ value }) => value,
  },
  {
    applies: (from, to) => from.kind === "uuid" && to.kind === "varbinary",
    sql: (_, uuid) => `CAST(${uuid} AS BLOB)`,
    mayFail: never,
  },
  {
    applies: (from, to) => from.kind === "varbinary" && to.kind === "uuid",
    sql: (k, bytes) => {
      const failure = k.fail("INVALID_CAST_ARGUMENT", `'Invalid UUID binary length: ' || octet_length(${bytes})`);
      return `CASE WHEN octet_length(${bytes}) <> 16 THEN ${failure} ELSE CAST(${bytes} AS UUID) END`;
    },
  },
];
