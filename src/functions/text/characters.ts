import { type FormContext, type Operand, type ScalarFunction, scalar } from "../definition.ts";
import { characterCount, foldText, lengthOf, SAME_TYPE } from "./forms.ts";

/** The kernel turns ß into ẞ, where Trino keeps it. */
function upper(k: FormContext, text: Operand): string {
  const piece = k.variable();
  const pieces = `list_transform(string_split(${text}, 'ß'), lambda ${piece}: upper(${piece}))`;
  return `CASE WHEN contains(${text}, 'ß') THEN list_aggregate(${pieces}, 'string_agg', 'ß') ELSE upper(${text}) END`;
}

/** JavaScript maps some other letters to several, or by their neighbours. */
const foldAscii = (convert: (text: string) => string): ScalarFunction["fold"] =>
  foldText((text) => (/^\p{ASCII}*$/u.test(text) ? convert(text) : undefined));

const LENGTH_ALIASES = ["char_length", "character_length", "len"];

export const CHARACTER_FUNCTIONS: readonly ScalarFunction[] = [
  scalar("length(varchar): bigint", "The number of characters", (_, text) => `length(${text})`, {
    aliases: LENGTH_ALIASES,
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
];
