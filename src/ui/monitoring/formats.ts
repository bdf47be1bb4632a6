import { formatBytes, formatCount } from "../../config/units.ts";

const COMPACT = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 3 });
const TIME = new Intl.DateTimeFormat(undefined, { timeStyle: "medium" });
const DATE_AND_TIME = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });

export const UNKNOWN = "–";

export const formatCompact = (count: number): string =>
  count < 100_000 || count >= 1e15 ? formatCount(count) : COMPACT.format(count);

export const formatSize = (bytes: number | undefined): string => (bytes === undefined ? UNKNOWN : formatBytes(bytes));

/** Without the date, if that is today's. */
export function formatMoment(milliseconds: number): string {
  const isToday = new Date(milliseconds).toDateString() === new Date().toDateString();
  return (isToday ? TIME : DATE_AND_TIME).format(milliseconds);
}

export const abridge = (text: string, length: number): string =>
  text.length > length ? `${text.slice(0, length)}…` : text;
