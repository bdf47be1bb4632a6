import { setImmediate } from "node:timers/promises";
import type { AdvisorHost } from "./host.ts";

/** Planning holds the event loop, so between plans the coordinator gets a turn, and the user a chance to cancel. */
export async function yieldToEventLoop(host: AdvisorHost, activity?: string): Promise<void> {
  if (activity !== undefined) host.report(activity);
  await setImmediate();
  host.context.signal.throwIfAborted();
}
