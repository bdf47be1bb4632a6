import { loginName } from "../config/resources.ts";
import { newSession, type Session } from "../config/session.ts";
import type { ConnectionFlags } from "./flags.ts";

function localTimeZone(): string | undefined {
  const { timeZone } = Intl.DateTimeFormat().resolvedOptions();
  return timeZone === "Etc/Unknown" ? undefined : timeZone;
}

export const sessionOf = (flags: ConnectionFlags, source: string): Session =>
  newSession({
    source,
    user: flags.user || loginName(),
    catalog: flags.catalog?.toLowerCase(),
    schema: flags.schema?.toLowerCase(),
    timeZone: flags.timezone ?? localTimeZone(),
    properties: flags.session,
  });
