/** Failures of work that no client waits for, such as compaction and clean-up. Each is logged and counted. */

const counts = new Map<string, number>();

/** How often each activity has failed in this process. */
export const backgroundFailures: ReadonlyMap<string, number> = counts;

/**
 * A handler for `catch`. `activity` labels a metric, so it is a fixed phrase; what varies goes into `details`. Only the
 * error's message is logged, since a driver's error object can hold a password.
 */
export function reportFailure(activity: string, details: object = {}): (error: unknown) => Promise<void> {
  return async (error) => {
    counts.set(activity, (counts.get(activity) ?? 0) + 1);
    // Loaded on demand, to keep the logger out of the shell's start-up.
    const { log } = await import("./log.ts");
    log.warn(
      { activity, ...details, error: error instanceof Error ? error.message : String(error) },
      `${activity} failed`,
    );
  };
}
