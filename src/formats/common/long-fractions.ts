/**
 * Numbers in fixed notation with more digits than a double keeps. Programs print a double with up to 17 digits, and
 * do not agree on the last. So such a number is taken for a double wherever that keeps six decimals: below 8e9.
 */

const LONG_FORMS = [
  String.raw`\.0*[1-9]\d{17}`,
  String.raw`[89]\d{9}\.\d{6}`,
  ...Array.from({ length: 14 }, (_, more) => String.raw`[1-9]\d{${more}}\.\d{${(more < 10 ? 17 : 15) - more}}`),
  String.raw`[1-9]\d{14,}\.\d`,
];

/**
 * Found in every number that `losesDigitsSql` holds for. If it could start in the middle of a number, its automaton
 * would have too many states, and be twenty times slower.
 */
export const LONG_FRACTION = String.raw`(?:^|[^\d.])0*(?:${LONG_FORMS.join("|")})`;

/** Whether the nearest double, printed to as many decimals or in its shortest form, is another number than `text`. */
export function losesDigitsSql(text: string): string {
  const digitsOf = (number: string): string => `trim(replace(${number}, '.', ''), '-0')`;
  const value = `TRY_CAST(${text} AS DOUBLE)`;
  const decimals = `strlen(rtrim(split_part(${text}, '.', 2), '0'))`;
  const printed = [
    `printf('%.' || least(${decimals}, 99) || 'f', ${value})`,
    `split_part(CAST(${value} AS VARCHAR), 'e', 1)`,
    // printf rounds a tie to even, but JavaScript and Java round it up.
    `regexp_replace(printf('%.99f', ${value}), '250*$', '3')`,
  ];
  // pandas scales the fraction as a double before it rounds, which can move the last of up to 15 decimals.
  const scaled = `abs(${value} - trunc(${value})) * pow(10, ${decimals})`;
  const isAsScaled = `${decimals} <= 15 AND abs(${value}) < 1e15
    AND abs(${scaled} - TRY_CAST('0' || rtrim(split_part(${text}, '.', 2), '0') AS DOUBLE)) <= 0.5`;
  const isLong = String.raw`regexp_matches(${text}, '${LONG_FRACTION}') AND regexp_full_match(${text}, '-?\d*\.\d+')`;
  return `CASE WHEN ${isLong} THEN ${digitsOf(text)} NOT IN (${printed.map(digitsOf).join(", ")}) AND NOT (${isAsScaled}) ELSE false END`;
}
