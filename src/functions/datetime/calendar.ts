/** The proleptic Gregorian calendar, for constants. A moment is a count of microseconds since 1970, on some clock. */

export const MILLIS_PER_DAY = 86_400_000;
export const MICROS_PER_DAY = 86_400_000_000n;

const HOUR = "([01]?\\d|2[0-3])";
const SIXTY = "([0-5]?\\d)";

/** These patterns mean the same to JavaScript and to the kernel, which reads the text that is not constant. */
export const DATE_PATTERN = "([+-]?\\d+)-(\\d\\d?)-(\\d\\d?)";
export const TIME_PATTERN = `${HOUR}:${SIXTY}(?::${SIXTY}(?:\\.(\\d+))?)?`;
export const TIMESTAMP_PATTERN = `([+-]?\\d{4,})-(\\d\\d?)-(\\d\\d?)(?: ${TIME_PATTERN})?`;
export const ZONE_SUFFIX_PATTERN = "\\s*([A-Za-z+-].*)?";

const DATE_TEXT = new RegExp(`^${DATE_PATTERN}$`);
const TIME_TEXT = new RegExp(`^${TIME_PATTERN}$`);
const TIMESTAMP_TEXT = new RegExp(`^${TIMESTAMP_PATTERN}${ZONE_SUFFIX_PATTERN}$`);

export interface ParsedMoment {
  /** Digits beyond the microsecond are dropped. */
  readonly moment: bigint;
  /** How many digits of a second the text has. */
  readonly precision: number;
  readonly zone?: string;
}

export const floorMod = (value: bigint, step: bigint): bigint => ((value % step) + step) % step;

export const asDate = (moment: bigint): Date => new Date(Number((moment - floorMod(moment, 1000n)) / 1000n));

/** The start of the day, if there is such a day. */
export function midnightOf(year: number, month: number, day: number): bigint | undefined {
  const date = new Date(0);
  date.setUTCFullYear(year, month - 1, day);
  return date.getUTCMonth() === month - 1 && date.getUTCDate() === day ? BigInt(date.getTime()) * 1000n : undefined;
}

function timeOfDay([hour = "0", minute = "0", second = "0", fraction = ""]: readonly string[]): ParsedMoment {
  const seconds = (Number(hour) * 60 + Number(minute)) * 60 + Number(second);
  return { moment: BigInt(seconds + fraction.slice(0, 6).padEnd(6, "0")), precision: fraction.length };
}

export function readDate(text: string): bigint | undefined {
  const match = DATE_TEXT.exec(text) ?? undefined;
  return match && midnightOf(Number(match[1]), Number(match[2]), Number(match[3]));
}

export function readTime(text: string): ParsedMoment | undefined {
  const match = TIME_TEXT.exec(text) ?? undefined;
  return match && timeOfDay(match.slice(1));
}

export function readTimestamp(text: string): ParsedMoment | undefined {
  const match = TIMESTAMP_TEXT.exec(text);
  const midnight = match ? midnightOf(Number(match[1]), Number(match[2]), Number(match[3])) : undefined;
  if (!match || midnight === undefined) return undefined;
  const { moment, precision } = timeOfDay(match.slice(4));
  return { moment: midnight + moment, precision, zone: match[8] };
}

export const pad = (value: number | bigint, width = 2): string =>
  (value < 0 ? "-" : "") + String(value < 0 ? -value : value).padStart(width, "0");

export function dateValue(moment: bigint): string {
  const date = asDate(moment);
  return `${pad(date.getUTCFullYear(), 4)}-${pad(date.getUTCMonth() + 1)}-${pad(date.getUTCDate())}`;
}

export function timeValue(moment: bigint): string {
  const micros = floorMod(moment, MICROS_PER_DAY);
  const fraction = `.${pad(micros % 1_000_000n, 6)}`.replace(/\.?0*$/, "");
  return asDate(micros).toISOString().slice(11, 19) + fraction;
}

export const timestampValue = (moment: bigint): string => `${dateValue(moment)} ${timeValue(moment)}`;

export const isOnCalendar = (moment: bigint): boolean => !Number.isNaN(asDate(moment).getTime());

/** Halves go to the later moment, also before 1970. */
export function roundMoment(moment: bigint, precision: number): bigint {
  const step = 10n ** BigInt(6 - precision);
  return moment + step / 2n - floorMod(moment + step / 2n, step);
}

/** A day that the new month lacks becomes its last. */
export function plusMonths(moment: bigint, months: number): bigint | undefined {
  const date = asDate(moment);
  const day = date.getUTCDate();
  date.setUTCMonth(date.getUTCMonth() + months + 1, 0);
  const midnight = midnightOf(date.getUTCFullYear(), date.getUTCMonth() + 1, Math.min(day, date.getUTCDate()));
  return midnight === undefined ? undefined : midnight + floorMod(moment, MICROS_PER_DAY);
}
