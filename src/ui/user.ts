/** Who uses the console. Another user means another load of the page, so nothing of the last one's stays in memory. */
import type { Identity } from "../client/console-messages.ts";
import { type BrowserClient, lookupClient } from "./browser-client.ts";
import { RequestError, request } from "./requests.ts";

/** Both are set before any view is drawn. */
export let identity: Identity;
/** The client for the statements and requests that fill the views. */
export let lookups: BrowserClient;

/** What someone who has not signed in must give: a name alone where the server has no passwords. */
export type Credentials = "name" | "password";

/** A message is the name of who has signed in, or null after a sign-out. */
const otherTabs = new BroadcastChannel("user");

export async function identify(): Promise<Credentials | undefined> {
  try {
    const { user, isSignedIn }: Identity = JSON.parse((await request("GET", "/ui/api/identity")).text);
    identity = { user: isSignedIn ? user : (localStorage.getItem("user") ?? user), isSignedIn };
    lookups = lookupClient(identity.user);
    return identity.user === "" ? "name" : undefined;
  } catch (error) {
    if (error instanceof RequestError && error.status === 401) return "password";
    throw error;
  }
}

export async function signIn(user: string, password: string | undefined): Promise<void> {
  if (password === undefined) localStorage.setItem("user", user);
  else {
    const bytes = new TextEncoder().encode(`${user}:${password}`);
    await request("PUT", "/ui/api/sign-in", {
      headers: { authorization: `Basic ${btoa(String.fromCharCode(...bytes))}` },
    });
  }
  otherTabs.postMessage(user);
  location.reload();
}

/** The address may hold what the user searched for. */
function startOver(): void {
  history.replaceState(null, "", location.pathname);
  location.reload();
}

export async function signOut(): Promise<void> {
  if (!identity.isSignedIn) localStorage.setItem("user", "");
  else {
    await request("DELETE", "/ui/api/sign-in").catch((error) => {
      if (error.status !== 401) throw error;
    });
  }
  otherTabs.postMessage(null);
  startOver();
}

/** Starts over, after `prepare`, when another tab signs out, or signs in as someone else. */
export function followOtherTabs(prepare: () => Promise<void>): void {
  otherTabs.addEventListener("message", ({ data: user }) => user !== identity.user && prepare().finally(startOver));
}
