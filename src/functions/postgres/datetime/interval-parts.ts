/** Kernel SQL that takes intervals apart and puts them together. */

import type { Sql } from "../../collection/lists.ts";
import type { FormContext, Operand } from "../../definition.ts";
import { DAY_MICROS } from "./clocks.ts";
import { decodeInterval } from "./constants.ts";
import { packIntervalParts } from "./interval-representation.ts";

export interface IntervalSql {
  readonly months: string;
  readonly days: string;
  readonly micros: string;
}

/** A part that is known to be zero is `0`, so that a form can leave it out. Trino's intervals have parts too. */
export function partsOf({ sql, type, constant }: Operand): IntervalSql {
  if (type.kind === "intervalYear") return { months: sql, days: "0", micros: "0" };
  if (type.kind === "intervalDay")
    return { months: "0", days: `(${sql} // 86400000)`, micros: `(${sql} % 86400000 * 1000)` };
  const known = typeof constant === "string" ? decodeInterval(constant) : undefined;
  const part = (name: keyof IntervalSql): string => {
    if (!known) return `struct_extract(${sql}, '${name}')`;
    return known[name] === 0n ? "0" : `CAST(${known[name]} AS ${name === "micros" ? "BIGINT" : "INTEGER"})`;
  };
  return { months: part("months"), days: part("days"), micros: part("micros") };
}

/** NULL if any of the sources is. */
export function packInterval(
  { months = "0", days = "0", micros = "0" }: Partial<IntervalSql>,
  ...sources: Sql[]
): string {
  const isKnown = sources.map((source) => `${source} IS NOT NULL`).join(" AND ");
  return `(CASE WHEN ${isKnown} THEN ${packIntervalParts([months, days, micros])} END)`;
}

/** Whether `shortMicros` is far from overflowing. */
export const isShortSpan = (days: string, micros: string): string =>
  `${days} BETWEEN -100000 AND 100000 AND ${micros} BETWEEN -${10 ** 16} AND ${10 ** 16}`;

export const shortMicros = (days: string, micros: string): string =>
  `CAST(${days} AS BIGINT) * ${DAY_MICROS} + ${micros}`;

/** Whole days become days. */
export const intervalOfMicros = (k: FormContext, micros: string): string =>
  k.bind(micros, (count) =>
    packInterval({ days: `${count} // ${DAY_MICROS}`, micros: `${count} % ${DAY_MICROS}` }, count),
  );

export const toKernelInterval = ({ months, days, micros }: IntervalSql): string =>
  `(to_months(${months}) + to_days(CAST(${days} AS INTEGER)) + to_microseconds(${micros}))`;

export const fromKernelInterval = (k: FormContext, interval: string): string =>
  k.bind(interval, (span) =>
    packInterval(
      {
        months: `year(${span}) * 12 + month(${span})`,
        days: `day(${span})`,
        micros: `hour(${span}) * 3600000000 + minute(${span}) * 60000000 + microsecond(${span})`,
      },
      span,
    ),
  );
