import { SkeinError } from "../../types/errors.ts";
import { asDate, MICROS_PER_DAY, pad } from "./calendar.ts";

export const MAX_OFFSET_MINUTES = 14 * 60;
const UTC_NAME = /^(z|ut|(etc\/)?(utc|uct|gmt0?|greenwich|universal|zulu))$/i;
const OFFSET = /^(etc\/gmt|gmt|utc|ut)?([+-])(\d\d?)(?::?([0-5]\d))?$/i;
/** ICU knows abbreviations such as IST and BST, each of which means several zones. These few are zones' real names. */
const AMBIGUOUS_NAME = /^(?!CET|EET|MET|WET|PRC|ROK)[a-z]{3}$/i;

const regionFormats = new Map<string, Intl.DateTimeFormat>();

function formatIn(region: string): Intl.DateTimeFormat {
  const format =
    regionFormats.get(region.toLowerCase()) ??
    new Intl.DateTimeFormat("en-US", { timeZone: region, timeZoneName: "longOffset" });
  regionFormats.set(region.toLowerCase(), format);
  return format;
}

/** The region keeps the name that it was given, where ICU would answer with an older one. */
function findRegion(text: string): string | undefined {
  if (AMBIGUOUS_NAME.test(text) || !/^[a-z]/i.test(text)) return undefined;
  try {
    const known = formatIn(text).resolvedOptions().timeZone;
    return known.toLowerCase() === text.toLowerCase() ? known : text;
  } catch {
    return undefined;
  }
}

export function offsetZone(minutes: number): string | undefined {
  const size = Math.abs(minutes);
  if (size > MAX_OFFSET_MINUTES) return undefined;
  return minutes === 0 ? "UTC" : `${minutes < 0 ? "-" : "+"}${pad(Math.floor(size / 60))}:${pad(size % 60)}`;
}

/** `UTC`, an offset such as `+05:30`, or a region; undefined if the text names no zone. */
export function findZone(text: string): string | undefined {
  if (UTC_NAME.test(text)) return "UTC";
  const match = OFFSET.exec(text);
  if (!match) return findRegion(text);
  const [, prefix, sign, hours, minutes = 0] = match;
  // The Etc zones count westward.
  const isWest = (sign === "-") !== (prefix?.toLowerCase() === "etc/gmt");
  return offsetZone((isWest ? -1 : 1) * (Number(hours) * 60 + Number(minutes)));
}

export function canonicalZone(text: string): string {
  const zone = findZone(text);
  if (zone === undefined) throw new SkeinError("INVALID_FUNCTION_ARGUMENT", `'${text}' is not a valid time zone`);
  return zone;
}

function offsetIn(text: string): bigint {
  const [, sign, hours = 0, minutes = 0, seconds = 0] = /([+-])(\d\d):(\d\d)(?::(\d\d))?$/.exec(text) ?? [];
  return (
    BigInt((Number(hours) * 60 + Number(minutes)) * 60 + Number(seconds)) * (sign === "-" ? -1_000_000n : 1_000_000n)
  );
}

/** Microseconds east of Greenwich, if the canonical zone is not a region. */
export const fixedOffset = (zone: string): bigint | undefined =>
  /^(UTC$|[+-])/.test(zone) ? offsetIn(zone) : undefined;

export const offsetAt = (instant: bigint, zone: string): bigint =>
  fixedOffset(zone) ?? offsetIn(formatIn(zone).format(asDate(instant)));

/**
 * The instant of a local time. In a DST overlap it is the earlier one; in a gap, it moves forward by the gap's length.
 */
export function instantAt(local: bigint, zone: string): bigint {
  const candidates = [-MICROS_PER_DAY, MICROS_PER_DAY].map((shift) => local - offsetAt(local + shift, zone));
  const shown = candidates.find((instant) => instant + offsetAt(instant, zone) === local);
  return shown ?? local - offsetAt(local - MICROS_PER_DAY, zone);
}
