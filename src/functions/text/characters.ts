import { varchar } from "../../types/sql-type.ts";
import { type FormContext, type Operand, type ScalarFunction, scalar } from "../definition.ts";
import { scriptFunction } from "../script-function.ts";
import {
  characterCount,
  delegateTo,
  foldText,
  isAscii,
  joinList,
  lengthOf,
  NO_LONGER,
  type Requirement,
  SAME_TYPE,
  withRequirements,
} from "./forms.ts";

/** The kernel turns ß into ẞ, where Trino keeps it. */
function upper(k: FormContext, text: Operand): string {
  const piece = k.variable();
  const pieces = `list_transform(string_split(${text}, 'ß'), lambda ${piece}: upper(${piece}))`;
  return `CASE WHEN contains(${text}, 'ß') THEN ${joinList(pieces, "ß")} ELSE upper(${text}) END`;
}

/** JavaScript maps some other letters to several, or by their neighbours. */
export const foldAscii = (convert: (text: string) => string): ScalarFunction["fold"] =>
  foldText((text) => (/^\p{ASCII}*$/u.test(text) ? convert(text) : undefined));

/** The kernel would keep a letter and its accents together, where Trino reverses code points. */
const reverse = (_: FormContext, text: Operand): string =>
  `CASE WHEN ${isAscii(text)} THEN reverse(${text}) ELSE ${joinList(`list_reverse(string_split(${text}, ''))`, "")} END`;

const CODE_POINT: Requirement = {
  argument: 0,
  holds: (constant) => Number(constant) >= 0 && Number(constant) < 0xd800,
  isBroken: (value) => `${value} NOT BETWEEN 0 AND ${0x10ffff} OR ${value} BETWEEN ${0xd800} AND ${0xdfff}`,
  message: "Not a valid Unicode code point",
};

const ONE_CHARACTER: Requirement = {
  argument: 0,
  holds: (constant) => characterCount(constant) === 1,
  isBroken: (text) => `length(${text}) <> 1`,
  message: "Input string must be a single character string",
};

const normalizeScript = scriptFunction("normalize", ["varchar", "varchar"], "varchar", (text, form) =>
  text.normalize(form),
);

/** Nothing below U+0300, where the combining accents start, changes in NFC. */
function normalize(_: FormContext, text: Operand, form: Operand): string {
  const isLatin = form.constant === "NFC" ? `WHEN NOT regexp_matches(${text}, '[^\\x00-\\x{2ff}]') THEN ${text}` : "";
  return `CASE WHEN ${isAscii(text)} THEN ${text} ${isLatin} ELSE ${normalizeScript(text, form)} END`;
}

export const CHARACTER_FUNCTIONS: readonly ScalarFunction[] = [
  scalar("length(varchar): bigint", "The number of characters", (_, text) => `length(${text})`, {
    fold: foldText((text) => String(characterCount(text))),
  }),
  scalar(
    "length(char): bigint",
    "The number of characters, with the padding",
    (_, text) => `CASE WHEN ${text} IS NOT NULL THEN ${lengthOf(text.type)} END`,
  ),
  ...["varchar", "char"].flatMap((kind) => [
    scalar(`upper(${kind}): ${kind}`, "The text in upper case", upper, {
      ...SAME_TYPE,
      fold: foldAscii((text) => text.toUpperCase()),
    }),
    scalar(`lower(${kind}): ${kind}`, "The text in lower case", (_, text) => `lower(${text})`, {
      ...SAME_TYPE,
      fold: foldAscii((text) => text.toLowerCase()),
    }),
  ]),
  scalar("reverse(varchar): varchar", "The characters in reverse order", reverse, NO_LONGER),
  withRequirements(
    scalar("chr(bigint): varchar", "The character with this code point", (_, code) => `chr(CAST(${code} AS INTEGER))`, {
      returns: () => varchar(1),
      fold: foldText((code) => (CODE_POINT.holds(code) ? String.fromCodePoint(Number(code)) : undefined)),
    }),
    CODE_POINT,
  ),
  withRequirements(
    scalar("codepoint(varchar): integer", "The code point of one character", delegateTo("unicode")),
    ONE_CHARACTER,
  ),
  scalar("normalize(varchar, varchar): varchar", "The text in the normal form NFC, NFD, NFKC or NFKD", normalize, {
    javascript: "text beyond ASCII",
  }),
];
