import { char, isNested, isText, type SqlType, VARCHAR } from "../../types/sql-type.ts";
import { joinWith } from "../collection/lists.ts";
import { type FormContext, type Operand, type ScalarFunction, scalar } from "../definition.ts";
import { foldText, lengthOf, notEmpty, within, withRequirements } from "./forms.ts";

const MAX_CHAR_LENGTH = 65_536;

const totalLength = (types: readonly SqlType[]): number => types.reduce((sum, type) => sum + (lengthOf(type) ?? 0), 0);

const asTexts = (k: FormContext, values: readonly Operand[]): Operand[] =>
  values.map((value) => (value.type.kind === "varchar" ? value : k.cast(value, VARCHAR)));

const concatAsText = (k: FormContext, ...values: Operand[]): string => asTexts(k, values).join(" || ");

const concatWithSeparator = (k: FormContext, ...values: Operand[]): string =>
  `concat_ws(${asTexts(k, values).join(", ")})`;

/** Trino refuses every such call, so PostgreSQL's `'a' || 1` changes none of its answers. */
const isTextBesideScalars = (types: readonly SqlType[]): boolean =>
  types.some(isText) &&
  types.some((type) => !isText(type) && type.kind !== "unknown") &&
  !types.some((type) => isNested(type) || type.kind === "varbinary");

/** The kernel does not count the texts of a batch against its memory limit, so a number must not ask for huge ones. */
export const MAX_FILLED_LENGTH = 1_000_000;

export const TARGET_LENGTH = within(
  1,
  0,
  MAX_FILLED_LENGTH,
  `Target length must be in the range [0..${MAX_FILLED_LENGTH}]`,
);
/** The kernel pads a constant while planning, before `TARGET_LENGTH` can refuse it. */
export const paddedLength = (length: Operand): string => `CAST(least(${length}, ${MAX_FILLED_LENGTH}) AS INTEGER)`;
export const SOME_PADDING = notEmpty(2, "Padding must not be empty");

function pads(name: "lpad" | "rpad", side: string): ScalarFunction[] {
  const sql: ScalarFunction["sql"] = (_, text, length, padding) =>
    `${name}(${text}, ${paddedLength(length)}, ${padding ?? "' '"})`;
  const description = `The text cut to this length, or padded on the ${side}`;
  return [
    withRequirements(
      scalar(`${name}(varchar, bigint, varchar): varchar`, description, sql),
      TARGET_LENGTH,
      SOME_PADDING,
    ),
    withRequirements(scalar(`${name}(varchar, bigint): varchar`, `${description} with spaces`, sql), TARGET_LENGTH),
  ];
}

export const JOINING_FUNCTIONS: readonly ScalarFunction[] = [
  scalar("concat(varchar, varchar...): varchar", "The texts joined together", concatAsText, {
    fold: foldText((...texts) => texts.join("")),
  }),
  scalar(
    "concat(char, char): char",
    "The texts joined together, with their padding",
    (k, first, second) => `CASE WHEN ${second} = '' THEN ${first} ELSE ${k.cast(first, VARCHAR)} || ${second} END`,
    { accepts: (types) => totalLength(types) <= MAX_CHAR_LENGTH, returns: (types) => char(totalLength(types)) },
  ),
  scalar("concat(any, any...): varchar", "Texts and other values joined together as text", concatAsText, {
    accepts: isTextBesideScalars,
  }),
  scalar(
    "concat_ws(varchar, varchar...): varchar",
    "The texts that are not NULL, with a separator",
    concatWithSeparator,
    {
      calledOnNull: true,
    },
  ),
  scalar(
    "concat_ws(varchar, array(varchar)): varchar",
    "The elements that are not NULL, with a separator",
    (k, separator, texts) => joinWith(k, texts.sql, separator),
  ),
  scalar(
    "concat_ws(varchar, any...): varchar",
    "The values that are not NULL as text, with a separator",
    concatWithSeparator,
    {
      calledOnNull: true,
      accepts: isTextBesideScalars,
    },
  ),
  ...pads("lpad", "left"),
  ...pads("rpad", "right"),
];
