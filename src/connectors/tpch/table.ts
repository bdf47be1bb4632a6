import type { Amount, GeneratedColumn } from "./columns.ts";

/** The kernel's name for the number that a row is made from. It counts from 0. */
export const INDEX = "i";

export interface GeneratedTable {
  /** Its columns' names start with this and `_`. */
  readonly prefix: string;
  readonly rows: number;
  /** How far the index counts, if `where` leaves some of its values out. */
  readonly indexes?: number;
  readonly where?: string;
  readonly columns: Readonly<Record<string, GeneratedColumn>>;
}

/** The sizes that the scale factor decides. */
export interface Scale {
  readonly suppliers: number;
  readonly parts: number;
  readonly customers: number;
  readonly orders: number;
  readonly clerks: number;
}

export const scaleOf = (factor: number): Scale => ({
  suppliers: Math.round(10_000 * factor),
  parts: Math.round(200_000 * factor),
  customers: Math.round(150_000 * factor),
  orders: Math.round(1_500_000 * factor),
  clerks: 1000 * Math.max(1, factor),
});

/** A key that takes every one of `count` values, starting with `first`. */
export const serial = (index: string, count: number, first = 1): Amount => ({
  sql: `(${index} + ${first})`,
  min: first,
  max: first + count - 1,
  distinct: count,
});
