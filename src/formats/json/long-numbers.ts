/** The kernel's parser makes a double of every fraction. To keep its digits, a number is first quoted in the record. */
import { LONG_FRACTION, losesDigitsSql } from "../common/long-fractions.ts";

/** A string, a number, or what lies between them. */
const TOKEN = String.raw`"(?:[^"\\]|\\.)*"|[-\d][-+.\deE]*|[^-"\d]+`;

/** Found in every fraction of over 15 digits. */
export const OVER_15_DIGITS = String.raw`[:,\[]\s*-?[\d.]{17}`;

function quoteNumbers(json: string, pattern: string, test: string): string {
  const quoted = `CASE WHEN ${test} THEN '"' || token || '"' ELSE token END`;
  const tokens = `list_transform(regexp_extract_all(${json}, '${TOKEN}'), lambda token: ${quoted})`;
  return `(CASE WHEN regexp_matches(${json}, '${pattern}') THEN CAST(array_to_string(${tokens}, '') AS JSON) ELSE ${json} END)`;
}

/** Quotes the numbers that a double would alter. */
export const quoteLongFractions = (json: string): string =>
  quoteNumbers(json, String.raw`${LONG_FRACTION}\d*(?:[^\deE]|$)`, losesDigitsSql("token"));

/** Also those that could be a double's own digits. */
export const quoteOver15Digits = (json: string): string =>
  quoteNumbers(json, OVER_15_DIGITS, String.raw`regexp_matches(token, '^-?[\d.]{17}')`);
