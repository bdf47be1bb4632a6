import { invalidLiteral, type TypedValue } from "../literals.ts";

type IntervalField = "year" | "month" | "day" | "hour" | "minute" | "second";

/** The text decides the precision, and whether a timestamp has a zone. */
export function temporalLiteral(
  kind: "date" | "time" | "timestamp" | "timestamptz",
  text: string,
  _timeZone: string,
): TypedValue {
  throw invalidLiteral(kind, text);
}

export function intervalLiteral(literal: {
  readonly text: string;
  readonly sign: 1 | -1;
  readonly from: IntervalField;
  readonly to?: IntervalField;
}): TypedValue {
  throw invalidLiteral("interval", literal.text);
}
