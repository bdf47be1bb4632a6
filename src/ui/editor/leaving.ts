/** A draft's session ends with the page. The user is asked first, and told afterwards what that stopped. */
import { signal } from "@preact/signals";
import { drafts, userKey } from "./drafts.ts";

/** What the last load of the page left unfinished in this tab. */
export const interruptions = signal<readonly string[]>([]);

export const hasOpenWork = (): boolean => drafts.value.some(({ runner }) => runner.hasOpenWork);

export async function endSessions(): Promise<void> {
  const notes = drafts.value.flatMap(({ name, runner }) => {
    if (!runner.hasOpenWork) return [];
    return runner.isRunning.value
      ? `The page was left while “${name}” was running, and the outcome is unknown. See Queries before you run it again.`
      : `The page was left, so the open transaction of “${name}” was rolled back.`;
  });
  if (notes.length > 0) sessionStorage.setItem(userKey("interruptions"), JSON.stringify(notes));
  await Promise.all(drafts.value.map(({ runner }) => runner.close()));
}

export function guardAgainstLeaving(): void {
  interruptions.value = JSON.parse(sessionStorage.getItem(userKey("interruptions")) ?? "[]");
  sessionStorage.removeItem(userKey("interruptions"));
  addEventListener("beforeunload", (event) => {
    if (hasOpenWork() || drafts.value.some(({ isSaved }) => !isSaved.value)) event.preventDefault();
  });
  addEventListener("pagehide", endSessions);
  // A page that the browser kept for Back has lost its sessions.
  addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
}
