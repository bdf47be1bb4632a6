/** Parts of texts and of bytes. Positions count from 1, and those before that hold nothing. */

import { BIGINT } from "../../../types/sql-type.ts";
import type { Sql } from "../../collection/lists.ts";
import { transformList, unlessNull } from "../../collection/lists.ts";
import type { FormContext, Operand, ScalarFunction, SqlFunction } from "../../definition.ts";
import { operand, scalar } from "../../definition.ts";
import {
  constantNumber,
  constantText,
  delegateTo,
  foldText,
  MAX_LENGTH,
  within,
  withRequirements,
} from "../../text/forms.ts";
import { sameAsTrino } from "../family.ts";

/** The kernel's `greatest` would pass over a NULL. */
export const atLeast = (least: number, sql: Sql): string => `CASE WHEN ${sql} < ${least} THEN ${least} ELSE ${sql} END`;

/** Up to the end, or to just before `start + count`. */
function slice(k: FormContext, value: Operand, start: Operand, count?: Operand): string {
  const isInside = constantNumber(start) >= 1;
  const first = isInside ? start : atLeast(1, start);
  if (value.type.kind === "varbinary") {
    const last = count ? k.bind(`CAST(${start} AS BIGINT) + ${count} - 1`, (end) => atLeast(0, end)) : MAX_LENGTH;
    return `array_slice(${value}, ${first}, ${last})`;
  }
  if (!count) return `substr(${value}, ${first})`;
  const length = isInside
    ? count
    : k.bind(`CAST(${count} AS BIGINT) + least(${start}, 1) - 1`, (left) => atLeast(0, left));
  return `substr(${value}, ${first}, ${length})`;
}

function overlay(k: FormContext, value: Operand, inserted: Operand, start: Operand, count?: Operand): string {
  const replaced = count ?? k.call("length", inserted);
  const head = slice(k, value, operand("1", BIGINT, "1"), operand(`(${start} - 1)`, BIGINT));
  return `${head} || ${inserted} || ${slice(k, value, operand(`(${start} + CAST(${replaced} AS INTEGER))`, BIGINT))}`;
}

const foldSubstring = foldText((text = "", start, count = String(MAX_LENGTH)) =>
  Number(start) >= 1 && Number(count) >= 0 ? [...text].splice(Number(start) - 1, Number(count)).join("") : undefined,
);

const COUNT = within(2, 0, Infinity, "The length of a substring cannot be negative");
const START = within(2, 1, Infinity, "The position of an overlay must be at least 1");

function slices(kind: "varchar" | "varbinary"): ScalarFunction[] {
  const options = { aliases: ["substring"], fold: kind === "varchar" ? foldSubstring : undefined };
  return [
    scalar(`substr(${kind}, integer): ${kind}`, "All from a position on", slice, options),
    withRequirements(
      scalar(`substr(${kind}, integer, integer): ${kind}`, "So much from a position on", slice, options),
      COUNT,
    ),
    ...["integer", "integer, integer"].map((place) =>
      withRequirements(
        scalar(
          `overlay(${kind}, ${kind}, ${place}): ${kind}`,
          "Puts the second in place of a part of the first",
          overlay,
        ),
        START,
      ),
    ),
  ];
}

/** Trino's `length` and `strpos` give a bigint, so its dialect needs that overload. */
function ends(name: "left" | "right", description: string): ScalarFunction[] {
  const sql: ScalarFunction["sql"] = (_, text, count) => `${name}(${text}, ${count})`;
  return [
    scalar(`${name}(varchar, integer): varchar`, description, sql),
    scalar(`${name}(varchar, bigint): varchar`, description, sql, { isExtension: true }),
  ];
}

/** The kernel's own default would also take other kinds of spaces. */
function trims(name: string, kernelName: string, where: string): ScalarFunction[] {
  const tests = [...(name === "rtrim" ? [] : ["prefix"]), ...(name === "ltrim" ? [] : ["suffix"])];
  // Looking for a space is far quicker than trimming none.
  const sql: ScalarFunction["sql"] = (_, text, characters) =>
    characters
      ? `${kernelName}(${text}, ${characters})`
      : `CASE WHEN ${tests.map((test) => `${test}(${text}, ' ')`).join(" OR ")} THEN ${kernelName}(${text}, ' ') ELSE ${text} END`;
  return [
    scalar(`${name}(varchar): varchar`, `The text without spaces at ${where}`, sql),
    scalar(`${name}(varchar, varchar): varchar`, `The text without any of these characters at ${where}`, sql),
  ];
}

/** An empty delimiter is never found. */
function splitPart(_: FormContext, text: Operand, delimiter: Operand, index: Operand): string {
  const part = `split_part(${text}, ${delimiter}, ${index})`;
  const whole = `CASE WHEN ${index} IN (1, -1) THEN ${text} ELSE '' END`;
  const sql = constantText(delimiter) ? part : `CASE WHEN ${delimiter} = '' THEN ${whole} ELSE ${part} END`;
  return unlessNull([text, delimiter, index], sql);
}

function stringToArray(k: FormContext, text: Operand, delimiter: Operand, nullText?: Operand): string {
  const pieces = `CASE WHEN ${text} = '' THEN [] WHEN ${delimiter} = '' AND ${text} IS NOT NULL THEN [${text}]
    ELSE string_split(${text}, coalesce(${delimiter}, '')) END`;
  return nullText ? transformList(k, pieces, (piece) => `nullif(${piece}, ${nullText})`) : pieces;
}

const SPLITS = ["varchar, varchar", "varchar, varchar, varchar"].flatMap((parameters) => [
  scalar(
    `string_to_array(${parameters}): array(varchar)`,
    "The pieces between delimiters, or for NULL the characters; a third text stands for NULL",
    stringToArray,
    { calledOnNull: true },
  ),
  scalar(
    `string_to_table(${parameters}): array(varchar)`,
    "A row for each piece that string_to_array gives",
    stringToArray,
    {
      calledOnNull: true,
      returnsSet: true,
    },
  ),
]);

export const POSTGRES_SLICING_FUNCTIONS: readonly SqlFunction[] = [
  ...slices("varchar"),
  ...slices("varbinary"),
  ...ends("left", "The first n characters, or all but the last -n"),
  ...ends("right", "The last n characters, or all but the first -n"),
  ...trims("btrim", "trim", "either end"),
  ...trims("ltrim", "ltrim", "its start"),
  ...trims("rtrim", "rtrim", "its end"),
  scalar(
    "strpos(varchar, varchar): integer",
    "Where the second text first starts, from 1, or 0",
    delegateTo("strpos"),
    {
      aliases: ["position"],
    },
  ),
  ...sameAsTrino("starts_with"),
  scalar("$^@(varchar, varchar): boolean", "^@", delegateTo("prefix")),
  scalar(
    "replace(varchar, varchar, varchar): varchar",
    "Replaces every occurrence of the second text",
    delegateTo("replace"),
  ),
  ...sameAsTrino("translate"),
  withRequirements(
    scalar(
      "split_part(varchar, varchar, integer): varchar",
      "The nth piece between delimiters, or ''; -1 is the last",
      splitPart,
    ),
    {
      argument: 2,
      holds: (index) => index !== "0",
      isBroken: (index) => `${index} = 0`,
      message: "The number of a piece cannot be 0",
    },
  ),
  ...SPLITS,
];
