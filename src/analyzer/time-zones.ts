import { canonicalZone, offsetZone } from "../functions/datetime/zones.ts";
import { SkeinError } from "../types/errors.ts";

const MILLISECONDS_PER_MINUTE = 60_000;

/** A session's zone, from its name or from its offset in milliseconds. */
export function sessionZone(given: string | number): string {
  if (typeof given === "string") return canonicalZone(given);
  const zone = given % MILLISECONDS_PER_MINUTE === 0 ? offsetZone(given / MILLISECONDS_PER_MINUTE) : undefined;
  if (zone !== undefined) return zone;
  throw new SkeinError("INVALID_LITERAL", "A time zone's offset is whole minutes, within 14 hours");
}
