/** How alike texts are, and check digits. */
import { varchar } from "../../types/sql-type.ts";
import { type ScalarFunction, scalar } from "../definition.ts";
import { scriptFunction } from "../script-function.ts";
import { delegateTo, invalidArgument, isAscii } from "./forms.ts";

/** Trino's limit on the work for one pair of texts. */
const MAX_LEVENSHTEIN_CELLS = 1_000_000;

const levenshteinScript = scriptFunction("levenshtein", ["varchar", "varchar"], "bigint", (a, b) => {
  const [shorter = [], longer = []] = [[...a], [...b]].sort((x, y) => x.length - y.length);
  if (longer.length * (shorter.length - 1) > MAX_LEVENSHTEIN_CELLS) {
    throw invalidArgument("The combined inputs for Levenshtein distance are too large");
  }
  const distances = shorter.map((_, column) => column + 1);
  for (const [row, character] of longer.entries()) {
    let diagonal = row;
    let left = row + 1;
    for (const [column, above] of distances.entries()) {
      left = Math.min(above + 1, left + 1, diagonal + Number(character !== shorter[column]));
      distances[column] = left;
      diagonal = above;
    }
  }
  return BigInt(distances.at(-1) ?? longer.length);
});

const hammingScript = scriptFunction("hamming", ["varchar", "varchar"], "bigint", (a, b) => {
  const left = [...a];
  const right = [...b];
  if (left.length !== right.length) {
    throw invalidArgument("The input strings to hamming_distance function must have the same length");
  }
  return BigInt(left.filter((character, index) => character !== right[index]).length);
});

/** The digits of A to Z. */
const SOUNDEX_DIGITS = "01230120022455012623010202";

const soundexScript = scriptFunction("soundex", ["varchar"], "varchar", (text) => {
  const letters = text.replace(/\P{L}|[^\0-\uffff]/gu, "").toUpperCase();
  let code = "";
  let previous = "";
  for (const letter of letters) {
    if (code.length === 4) break;
    if (code !== "" && (letter === "H" || letter === "W")) continue;
    const digit = SOUNDEX_DIGITS[letter.charCodeAt(0) - "A".charCodeAt(0)];
    if (digit === undefined) throw invalidArgument(`The character is not mapped: ${letter}`);
    if (code === "") code = letter;
    else if (digit !== "0" && digit !== previous) code += digit;
    previous = digit;
  }
  return code === "" ? "" : code.padEnd(4, "0");
});

const luhnScript = scriptFunction("luhn_check", ["varchar"], "boolean", (text) => {
  if (/\D/.test(text)) throw invalidArgument("Input contains non-digit character");
  const values = [...text].reverse().map((digit, index) => Number(digit) * (1 + (index % 2)));
  return text !== "" && values.reduce((sum, value) => sum + (value > 9 ? value - 9 : value), 0) % 10 === 0;
});

/** The kernel's distances count bytes. */
const BEYOND_ASCII = { mayFail: true, javascript: "text beyond ASCII" };

export const SIMILARITY_FUNCTIONS: readonly ScalarFunction[] = [
  scalar(
    "levenshtein_distance(varchar, varchar): bigint",
    "The fewest characters to insert, remove or change to make one text the other",
    (_, a, b) => `CASE WHEN ${isAscii(a)} AND ${isAscii(b)} AND strlen(${a}) * strlen(${b}) <= ${MAX_LEVENSHTEIN_CELLS}
      THEN levenshtein(${a}, ${b}) ELSE ${levenshteinScript(a, b)} END`,
    { ...BEYOND_ASCII, aliases: ["levenshtein"] },
  ),
  scalar(
    "hamming_distance(varchar, varchar): bigint",
    "The number of places at which two texts of one length differ",
    (_, a, b) => `CASE WHEN ${isAscii(a)} AND ${isAscii(b)} AND strlen(${a}) = strlen(${b}) AND ${a} <> ''
      THEN hamming(${a}, ${b}) ELSE ${hammingScript(a, b)} END`,
    BEYOND_ASCII,
  ),
  scalar("soundex(varchar): varchar", "A code for how a name sounds in English", delegateTo(soundexScript), {
    returns: () => varchar(4),
    mayFail: true,
    javascript: true,
  }),
  scalar("luhn_check(varchar): boolean", "Whether the digits end in their Luhn check digit", delegateTo(luhnScript), {
    mayFail: true,
    javascript: true,
  }),
];
