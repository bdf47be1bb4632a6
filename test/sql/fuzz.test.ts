import fc from "fast-check";
import { expect, test } from "vitest";
import { RESERVED_WORDS } from "../../src/sql/keywords.ts";
import { parseStatement } from "../../src/sql/parser.ts";
import { splitStatements } from "../../src/sql/script.ts";
import { SkeinError } from "../../src/types/errors.ts";
import { SAMPLES } from "./samples.ts";

const RUNS = { seed: 434, numRuns: 5000 };

const STATEMENTS = Object.values(SAMPLES).flatMap((samples) =>
  samples.map(([sql]) => sql.match(/\w*&?'[^']*'|[\w$.]+|[-<>=~*:|]+|\S/g)),
);
const ODD_TOKENS = String.raw`' " ; $ $0 $1 /* -- \ 0x 1e 1_ 1e999 .5 '' "" x'g' U&'\' U&'\+110000' E'\u' E'\777' 😀 constructor __proto__`;

const token = fc.oneof(
  { weight: 5, arbitrary: fc.constantFrom(...new Set([...STATEMENTS.flat(), ...RESERVED_WORDS])) },
  { weight: 1, arbitrary: fc.constantFrom(...ODD_TOKENS.split(" "), "\n", "\0", "\ud800") },
);

const edit = fc.tuple(fc.nat(), fc.nat(2), fc.array(token, { maxLength: 2 }));

const mutated = fc
  .tuple(fc.constantFrom(...STATEMENTS), fc.array(edit, { maxLength: 3 }))
  .map(([tokens, edits]) =>
    edits
      .reduce((all, [place, removed, added]) => all.toSpliced(place % (all.length + 1), removed, ...added), tokens)
      .join(" "),
  );

const soup = fc
  .tuple(fc.constantFrom("", "SELECT ", "SELECT * FROM ", "CREATE TABLE t "), fc.array(token), fc.constantFrom(" ", ""))
  .map(([start, tokens, gap]) => start + tokens.join(gap));

function givesTreeOrPositionedError(text) {
  let tree;
  try {
    tree = parseStatement(text);
  } catch (error) {
    if (!(error instanceof SkeinError)) throw error;
    const [, line, column] = /^line (\d+):(\d+): (?!Expected undefined)\S/.exec(error.message);
    expect(Number(column)).toBeLessThanOrEqual(text.split("\n")[line - 1].length + 1);
    return;
  }
  expect(SAMPLES).toHaveProperty(tree.kind);
  expect(splitStatements(`${text}\n;`).statements).toHaveLength(1);
}

test.each([
  ["any characters", fc.string({ unit: "binary" })],
  ["tokens in any order", soup],
  ["valid statements with a few edits", mutated],
])("%s give a tree or an error with its position", (_, texts) => {
  fc.assert(fc.property(texts, givesTreeOrPositionedError), RUNS);
});
