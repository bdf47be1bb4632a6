import { pino } from "pino";

/** A node's log: JSON lines on stderr, from the level that `SKEIN_LOG_LEVEL` names. */
export const log = pino(
  {
    level: process.env.SKEIN_LOG_LEVEL ?? "warn",
    timestamp: pino.stdTimeFunctions.isoTime,
    formatters: { level: (level) => ({ level }) },
    // The route, not the URL: the URL of a result is the key to it.
    serializers: { req: (request) => ({ method: request.method, url: request.routeOptions?.url }) },
  },
  process.stderr,
);
