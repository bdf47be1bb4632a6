import { setImmediate } from "node:timers/promises";
import type { AdvisorHost } from "./host.ts";

/** Planning blocks the event loop, so this is called between plans: other work runs, and cancellation is checked. */
export async function yieldToEventLoop(host: AdvisorHost, activity?: string): Promise<void> {
  if (activity !== undefined) host.report(activity);
  await setImmediate();
  host.context.signal.throwIfAborted();
}
