import fc from "fast-check";
import { expect, test } from "vitest";
import { evaluateOver, expectAlike, hidden, joined, quote, sample } from "./compare.ts";

const POSTGRES = { dialect: "postgresql" };
const asText = (sql: string): string => `try(CAST(${sql} AS varchar))`;
const expectSameTexts = (texts, pairs) =>
  expectAlike(
    texts,
    pairs.map((pair) => pair.map(asText)),
    POSTGRES,
  );

const TEXTS = sample(
  fc
    .array(fc.constantFrom(...'abAé! \t\u001f\u3000\u0301"\\', "\\u00"), { maxLength: 5 })
    .map((parts) => parts.join("")),
);

test("text as a date or time", () => {
  const dates = joined(["0000", "0001", "1999", "2024", "12024"], "-", ["01", "02", "13"], "-", ["00", "29", "31"]);
  const times = joined(["00", "23", "24"], ":", ["00", "59", "60"], ":", ["00", "59", "60"], ["", "", ".120"]);
  return expectSameTexts(
    sample(fc.oneof(dates, times, joined(dates, " ", times))),
    ["date", "time", "timestamp", "timestamptz"].map((type) => [`CAST(x AS ${type})`, `CAST(' ' || x AS ${type})`]),
  );
});

const SPANS = sample(
  joined(
    ["0", "0", "-1", "14"],
    " mons ",
    ["0", "-45", "31", "200000"],
    " days ",
    ["0", "-25", "49", "9000000"],
    " hours",
  ),
);

test("an interval is added and justified", () => {
  const span = "CAST(x AS interval)";
  const step = (unit: string, place: number) => `CAST(split_part(x, ' ', ${place}) AS integer) * interval '1 ${unit}'`;
  const start = "timestamp '2024-01-31 12:00'";
  // Either sum has the same length, and the larger takes the general form.
  const lengthened = `(${span} + interval '300000 days' - interval '7200000 hours')`;
  return expectSameTexts(SPANS, [
    [`${start} + ${span}`, `${start} + ${step("month", 1)} + (${lengthened} - ${step("month", 1)})`],
    [`justify_hours(${span})`, `justify_hours(${lengthened})`],
    [`justify_interval(${span})`, `justify_interval(${lengthened})`],
  ]);
});

test("periods overlap whichever end is written first", () => {
  const end = (place: number) =>
    `timestamp '2024-01-01' + CAST(nullif(substr(x, ${place}, 1), '0') AS integer) * interval '1 day'`;
  const overlaps = (...places: number[]) => `(${places.slice(0, 2).map(end)}) OVERLAPS (${places.slice(2).map(end)})`;
  return expectSameTexts(sample(fc.stringMatching(/^[0-4]{4}$/)), [[overlaps(1, 2, 3, 4), overlaps(2, 1, 4, 3)]]);
});

test("datediff counts boundaries, also before 1970", async () => {
  const seconds = sample(fc.integer({ min: -9000, max: 9000 })).concat(-3600, 0, 3600);
  const origin = "TIMESTAMP '1970-01-01 00:00:00'";
  const rows = await evaluateOver(seconds.map(String), [
    `CAST(datediff('hour', ${origin}, date_add('second', CAST(x AS bigint), ${origin})) AS integer)`,
  ]);
  expect(rows.flat()).toEqual(seconds.map((count) => Math.floor(count / 3600)));
});

test("LIKE of a char, and trimming", () =>
  expectSameTexts(TEXTS, [
    ...["%a%", "a%", "%", "%a!%", "%a %"]
      .map(quote)
      .flatMap((pattern) =>
        ["", " ESCAPE '!'"].map((marker) =>
          [pattern, hidden(pattern)].map((text) => `CAST(x AS char(6)) LIKE ${text}${marker}`),
        ),
      ),
    ...["btrim", "ltrim", "rtrim"].map((name) => [`${name}(x)`, `${name}(x, ' ')`]),
  ]));

test("Trino's trimming, joining of chars, normal forms and positions", () =>
  expectAlike(TEXTS, [
    ["trim(x)", "trim(' ' || x || ' ')"],
    ["ltrim(x)", "ltrim(' ' || x)"],
    ["rtrim(x)", "rtrim(x || ' ')"],
    ["concat(CAST(x AS char(2)), CAST(substr(x, 3) AS char(3)))", "CAST(x AS char(5))"],
    ["normalize(x, NFC)", "substr(normalize('語' || x, NFC), 2)"],
    ...["'[ab]+'", "'é|b!'", "'a.*?b'", "'^b'"].map(
      (pattern) => [`regexp_position(x, ${pattern})`, `regexp_position(x, ${hidden(pattern)})`] as const,
    ),
  ]));

test("text as JSON", async () => {
  const rows = await evaluateOver(TEXTS, ["to_json(x)", "to_json(ARRAY[x, NULL])"].map(asText), POSTGRES);
  expect(rows).toEqual(TEXTS.map((text) => [JSON.stringify(text), JSON.stringify([text, null])]));
});

test("a value of json keeps its spelling", async () => {
  const values = [
    "0",
    "-0",
    "-7",
    "1.50",
    "-0.0",
    "1e2",
    "1E400",
    "99999999999999999999",
    "true",
    '"a_b"',
    "[-0, 1e999]",
  ];
  const members = sample(
    fc.array(fc.tuple(fc.constantFrom("a_b", "a-b", "c"), fc.constantFrom(...values)), { maxLength: 3 }),
  );
  const texts = members.map((pairs) => `{${pairs.map(([key, value]) => `"${key}":${value}`)}}`);
  const rows = await evaluateOver(texts, [asText("CAST(x AS json) -> 'a_b'")], POSTGRES);
  expect(rows.flat()).toEqual(members.map((pairs) => pairs.findLast(([key]) => key === "a_b")?.[1] ?? null));
});
