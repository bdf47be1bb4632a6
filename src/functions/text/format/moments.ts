/** Dates and times as java.util.Formatter writes them. */
import { SkeinError } from "../../../types/errors.ts";

/** Parts that the value's type lacks are missing. */
interface Moment {
  readonly date?: string;
  readonly time?: string;
  readonly zone?: { readonly name: string; readonly offsetSeconds: number };
  /** The local date and time, as if in UTC. */
  readonly clock: Date;
  readonly nanoseconds: string;
}

/** Reads the text of a date, time or timestamp; one with a zone goes on with `|`, its offset in seconds, `|` and its name. */
export function parseMoment(text: string): Moment {
  const [local = "", offset, name] = text.split("|");
  const [date, year = "1970", month = "1", day = "1"] = /^([+-]?\d+)-(\d+)-(\d+)/.exec(local) ?? [];
  const [, time, fraction = ""] = /(\d+:\d+:\d+)(?:\.(\d+))?/.exec(local) ?? [];
  const nanoseconds = fraction.padEnd(9, "0");
  const clock = new Date(`1970-01-01T${time ?? "00:00:00"}.${nanoseconds.slice(0, 3)}Z`);
  clock.setUTCFullYear(Number(year), Number(month) - 1, Number(day));
  return { date, time, clock, nanoseconds, zone: name ? { name, offsetSeconds: Number(offset) } : undefined };
}

function offsetText(seconds: number): string {
  const clock = new Date(Math.abs(seconds) * 1000).toISOString().slice(11, 19);
  return (seconds < 0 ? "-" : "+") + clock.replace(/:00$/, "");
}

/** The `toString` of Java's date and time classes. */
export function momentText({ date, time, nanoseconds, zone }: Moment): string {
  const fraction = nanoseconds.replace(/(?:000)+$/, "");
  const shortest = fraction ? `${time}.${fraction}` : time?.replace(/:00$/, "");
  const local = [date, shortest].filter(Boolean).join("T");
  if (!zone) return local;
  const offset = zone.offsetSeconds === 0 ? "Z" : offsetText(zone.offsetSeconds);
  return local + offset + (/^[+-]/.test(zone.name) ? "" : `[${zone.name}]`);
}

const padZeros = (value: number, length = 2): string => String(value).padStart(length, "0");
const localeName = ({ clock }: Moment, options: Intl.DateTimeFormatOptions): string =>
  clock.toLocaleDateString("en-US", { ...options, timeZone: "UTC" });
const yearOfEra = ({ clock }: Moment): number => Math.max(clock.getUTCFullYear(), 1 - clock.getUTCFullYear());
const hourOfHalfDay = ({ clock }: Moment): number => clock.getUTCHours() % 12 || 12;
const epochMilliseconds = ({ clock, zone }: Moment): number => clock.getTime() - (zone?.offsetSeconds ?? 0) * 1000;
const dayOfYear = ({ clock }: Moment): number => (clock.getTime() - new Date(clock).setUTCMonth(0, 0)) / 86_400_000;

const FIELDS: Readonly<
  Record<"date" | "time" | "zone", Readonly<Record<string, (moment: Moment) => string | number>>>
> = {
  date: {
    Y: (moment) => padZeros(yearOfEra(moment), 4),
    y: (moment) => padZeros(yearOfEra(moment) % 100),
    C: (moment) => padZeros(Math.floor(yearOfEra(moment) / 100)),
    m: ({ clock }) => padZeros(clock.getUTCMonth() + 1),
    d: ({ clock }) => padZeros(clock.getUTCDate()),
    e: ({ clock }) => clock.getUTCDate(),
    j: (moment) => padZeros(dayOfYear(moment), 3),
    B: (moment) => localeName(moment, { month: "long" }),
    b: (moment) => localeName(moment, { month: "short" }),
    A: (moment) => localeName(moment, { weekday: "long" }),
    a: (moment) => localeName(moment, { weekday: "short" }),
  },
  time: {
    H: ({ clock }) => padZeros(clock.getUTCHours()),
    k: ({ clock }) => clock.getUTCHours(),
    I: (moment) => padZeros(hourOfHalfDay(moment)),
    l: hourOfHalfDay,
    M: ({ clock }) => padZeros(clock.getUTCMinutes()),
    S: ({ clock }) => padZeros(clock.getUTCSeconds()),
    L: ({ nanoseconds }) => nanoseconds.slice(0, 3),
    N: ({ nanoseconds }) => nanoseconds,
    p: ({ clock }) => (clock.getUTCHours() < 12 ? "am" : "pm"),
  },
  zone: {
    z: ({ zone }) =>
      offsetText(zone?.offsetSeconds ?? 0)
        .replace(":", "")
        .slice(0, 5),
    s: (moment) => Math.floor(epochMilliseconds(moment) / 1000),
    Q: epochMilliseconds,
  },
};

const COMPOSITES: Readonly<Record<string, string>> = {
  h: "b",
  R: "H:M",
  T: "H:M:S",
  r: "I:M:S p",
  D: "m/d/y",
  F: "Y-m-d",
};

/** What `%t` and this letter give, or nothing if there is no such field or the value lacks it. */
export function momentField(moment: Moment, letter: string): string | undefined {
  if (moment.zone && (letter === "Z" || letter === "c")) {
    throw new SkeinError("NOT_SUPPORTED", `format does not support %t${letter}, which needs the zone's abbreviation`);
  }
  const parts = [...(COMPOSITES[letter] ?? letter)].map((part) => {
    if (!/\w/.test(part)) return part;
    const kind = (["date", "time", "zone"] as const).find((candidate) => moment[candidate] && FIELDS[candidate][part]);
    return kind && FIELDS[kind][part]?.(moment);
  });
  if (parts.includes(undefined)) return undefined;
  return letter === "r" ? parts.join("").toUpperCase() : parts.join("");
}
