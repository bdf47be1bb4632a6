import type { BrowserClient } from "./browser-client.ts";
import { type Child, h, redraw } from "./dom.ts";
import { errorAlert, placeholder } from "./widgets.ts";

export interface ViewContext {
  /** For the view's own lookups. */
  readonly client: BrowserClient;
  /** Aborts when the user leaves the view. */
  readonly signal: AbortSignal;
  /** Opens the editor with this text, and does not run it. */
  edit(sql: string): void;
}

const POLL_MS = 1000;
/** Other users' queries and the workers change without notice. */
const STALE_MS = 30_000;

export interface LiveView {
  readonly element: HTMLElement;
  refresh(): void;
}

/** Shows what `draw` gives, and draws it again whenever a check finds `isOutdated`, while the page is visible. */
export function createLiveView(
  signal: AbortSignal,
  draw: () => Promise<Child>,
  isOutdated = async () => false,
): LiveView {
  const element = h("div", { class: "stack" }, placeholder("Loading…"));
  let isWanted = true;
  let wake = (): void => {};
  async function poll(): Promise<void> {
    for (let hasFailed = false; !signal.aborted; ) {
      try {
        const isAsked = isWanted;
        isWanted = false;
        if ((!document.hidden && (await isOutdated())) || isAsked) {
          const content = await draw();
          if (!signal.aborted) redraw(element, content);
          hasFailed = false;
        }
      } catch (error) {
        if (!hasFailed) element.prepend(errorAlert(error));
        element.querySelector(":scope > .empty")?.remove();
        hasFailed = true;
      }
      if (isWanted) continue;
      await new Promise<void>((resolve) => {
        wake = resolve;
        setTimeout(resolve, POLL_MS);
      });
    }
  }
  void poll();
  return {
    element,
    refresh() {
      isWanted = true;
      wake();
    },
  };
}

/** A check that passes when one of the user's queries has changed its state, and now and then regardless. */
export function activityCheck(client: BrowserClient): () => Promise<boolean> {
  let seen = { digest: "", at: 0 };
  return async () => {
    const { digest } = await client.get<{ digest: string }>("activity");
    if (digest === seen.digest && Date.now() - seen.at < STALE_MS) return false;
    seen = { digest, at: Date.now() };
    return true;
  };
}
