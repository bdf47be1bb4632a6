/** PostgreSQL's run-time parameters: lookup by name, and those that are reported to the client. */
import { POSTGRES_SETTINGS, type Setting } from "../../coordinator/postgres-settings.ts";
import { didYouMean } from "../../types/suggestions.ts";
import { PostgresError } from "./errors.ts";

export const REPORTED_SETTINGS = POSTGRES_SETTINGS.filter(({ reported }) => reported);

export function requireSetting(name: string): Setting {
  const setting = POSTGRES_SETTINGS.find((candidate) => candidate.name.toLowerCase() === name.toLowerCase());
  if (setting) return setting;
  const names = POSTGRES_SETTINGS.map((candidate) => candidate.name.toLowerCase());
  throw new PostgresError("42704", `There is no parameter '${name}'${didYouMean(name, names)}`);
}
