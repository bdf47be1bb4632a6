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

const otherTabs = new BroadcastChannel("sign-out");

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

/** Signs this tab out when another does, after `prepare`. */
export function followSignOuts(prepare: () => Promise<void>): void {
  otherTabs.addEventListener("message", () => prepare().finally(startOver));
}
