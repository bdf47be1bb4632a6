/** The common form that the date patterns of MySQL, Joda-Time and PostgreSQL are parsed into. */
import { SkeinError } from "../../../types/errors.ts";
import type { FieldName } from "./fields.ts";

export interface NumberPart {
  readonly kind: "number";
  readonly field: FieldName;
  /** It prints with zeros up to this width. */
  readonly width: number;
  /** The most digits that it reads. */
  readonly digits: number;
  /** It prints only this many of its last digits. */
  readonly last?: number;
  /** Two digits read as a year from this one on. */
  readonly earliest?: number;
  /** What follows 1, 2, 3 and other numbers, as in `21st`. */
  readonly suffixes?: readonly string[];
}

export interface NamePart {
  readonly kind: "name";
  readonly field: FieldName;
  /** For the field's values from 1 on. */
  readonly names: readonly string[];
}

export type DatePart =
  | { readonly kind: "text"; readonly text: string }
  | NumberPart
  | NamePart
  /** It prints `width` digits of the second's fraction, and reads up to `digits`. */
  | { readonly kind: "fraction"; readonly width: number; readonly digits: number }
  | { readonly kind: "offset"; readonly separator: string; readonly minutesIfZero: boolean }
  | { readonly kind: "zone"; readonly style: "id" | "short" | "long" };

export interface DatePattern {
  readonly parts: readonly DatePart[];
  /** Whether it reads as PostgreSQL does: any separator stands for another, and the text may end early or late. */
  readonly lenient: boolean;
  /** The year of a text that has none, if that is fixed. */
  readonly defaultYear?: number;
}

export const MONTHS = "January February March April May June July August September October November December".split(
  " ",
);
export const WEEKDAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday".split(" ");
export const abbreviate = (names: readonly string[]): string[] => names.map((name) => name.slice(0, 3));

export const text = (value: string): DatePart => ({ kind: "text", text: value });
export const number = (field: FieldName, width: number, digits = Math.max(width, 2)): NumberPart => ({
  kind: "number",
  field,
  width,
  digits,
});
export const namePart = (field: FieldName, names: readonly string[]): NamePart => ({ kind: "name", field, names });
export const fraction = (width: number, digits = width): DatePart => ({ kind: "fraction", width, digits });

export const HALF_DAY = namePart("halfDay", ["AM", "PM"]);

export const isNumeric = (part: DatePart | undefined): boolean => part?.kind === "number" || part?.kind === "fraction";
export const isAboutZone = ({ kind }: DatePart): boolean => kind === "offset" || kind === "zone";

export const invalidArgument = (message: string): SkeinError => new SkeinError("INVALID_FUNCTION_ARGUMENT", message);
