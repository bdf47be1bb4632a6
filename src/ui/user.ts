/** Who uses the console. Another user means another load of the page, so nothing of the last one's stays in memory. */
import type { Identity } from "../client/console-messages.ts";
import { type BrowserClient, lookupClient } from "./browser-client.ts";

/** Both are set before anything is drawn. */
export let identity: Identity;
/** The client for the statements and requests that fill the views. */
export let lookups: BrowserClient;

export async function identify(): Promise<void> {
  const { user, isSignedIn }: Identity = await (await fetch(`${location.origin}/ui/api/identity`)).json();
  identity = { user: (!isSignedIn && localStorage.getItem("user")) || user, isSignedIn };
  lookups = lookupClient(identity.user);
}
