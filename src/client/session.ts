import { loginName } from "../config/resources.ts";
import { newSession, type Session } from "../config/session.ts";

/** What a user may say about a new session, in flags or in the library's options. */
export interface SessionFlags {
  readonly catalog?: string;
  readonly schema?: string;
  readonly user?: string;
  readonly timezone?: string;
  readonly session?: Readonly<Record<string, string>>;
}

function localTimeZone(): string | undefined {
  const { timeZone } = Intl.DateTimeFormat().resolvedOptions();
  return timeZone === "Etc/Unknown" ? undefined : timeZone;
}

export const sessionOf = (flags: SessionFlags, source: string): Session =>
  newSession({
    source,
    user: flags.user || loginName(),
    catalog: flags.catalog?.toLowerCase(),
    schema: flags.schema?.toLowerCase(),
    timeZone: flags.timezone ?? localTimeZone(),
    properties: flags.session,
  });
