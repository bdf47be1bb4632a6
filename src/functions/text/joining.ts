import { char, isNested, isText, type SqlType, VARCHAR } from "../../types/sql-type.ts";
import { type FormContext, type Operand, type ScalarFunction, scalar } from "../definition.ts";
import { foldText, lengthOf } from "./forms.ts";

const MAX_CHAR_LENGTH = 65_536;

const totalLength = (types: readonly SqlType[]): number => types.reduce((sum, type) => sum + (lengthOf(type) ?? 0), 0);

const concatAsText = (k: FormContext, ...values: Operand[]): string =>
  values.map((value) => (value.type.kind === "varchar" ? value : k.cast(value, VARCHAR))).join(" || ");

/** Trino refuses every such call, so PostgreSQL's `'a' || 1` changes none of its answers. */
const isTextBesideScalars = (types: readonly SqlType[]): boolean =>
  types.some(isText) &&
  types.some((type) => !isText(type) && type.kind !== "unknown") &&
  !types.some((type) => isNested(type) || type.kind === "varbinary");

export const JOINING_FUNCTIONS: readonly ScalarFunction[] = [
  scalar("concat(varchar, varchar...): varchar", "The texts joined together", concatAsText, {
    fold: foldText((...texts) => texts.join("")),
  }),
  scalar(
    "concat(char, char): char",
    "The texts joined together, with their padding",
    (k, first, second) => `rtrim(${k.cast(first, VARCHAR)} || ${second}, ' ')`,
    { accepts: (types) => totalLength(types) <= MAX_CHAR_LENGTH, returns: (types) => char(totalLength(types)) },
  ),
  scalar("concat(any, any...): varchar", "Texts and other values joined together as text", concatAsText, {
    accepts: isTextBesideScalars,
  }),
];
