import { useEffect, useState } from "preact/hooks";

export interface Lookup<T> {
  /** The latest answer for these inputs. It stays while a refresh runs, and if one fails. */
  readonly data: T | undefined;
  /** Of the latest attempt, so it goes when one succeeds. */
  readonly error: unknown;
  refresh(): void;
}

export interface LookupOptions<T> {
  /** The pause between loads while the page is visible. A function may end the polling with `undefined`. */
  readonly pollMs?: number | ((data: T) => number | undefined);
  /** Waits this long before the first load, for inputs that are being typed. */
  readonly debounceMs?: number;
  /** Shows the answer for the previous inputs until the new one is there. */
  readonly keepsPrevious?: boolean;
}

const RETRY_MS = 2000;

/**
 * Loads when the component appears and when an input changes. Loads never overlap, and the signal aborts one whose
 * answer is no longer wanted. A polled lookup that fails is tried again.
 */
export function useLookup<T>(
  load: (signal: AbortSignal) => Promise<T>,
  inputs: readonly (string | number | boolean | undefined)[],
  { pollMs, debounceMs = 0, keepsPrevious = false }: LookupOptions<T> = {},
): Lookup<T> {
  const key = JSON.stringify(inputs);
  const [state, setState] = useState<{ key: string; data?: T; error?: unknown }>({ key });
  const [refreshes, setRefreshes] = useState(0);

  useEffect(() => {
    const leaving = new AbortController();
    let timer = setTimeout(attempt, debounceMs);

    function repeatAfter(pauseMs: number | undefined): void {
      if (pauseMs !== undefined)
        timer = setTimeout(() => (document.hidden ? repeatAfter(pauseMs) : attempt()), pauseMs);
    }

    async function attempt(): Promise<void> {
      try {
        const data = await load(leaving.signal);
        if (leaving.signal.aborted) return;
        setState({ key, data });
        repeatAfter(typeof pollMs === "function" ? pollMs(data) : pollMs);
      } catch (error) {
        if (leaving.signal.aborted) return;
        setState((last) => ({ key, data: last.key === key ? last.data : undefined, error }));
        if (pollMs !== undefined) repeatAfter(RETRY_MS);
      }
    }

    return () => {
      leaving.abort();
      clearTimeout(timer);
    };
  }, [key, refreshes]);

  const { data, error } = state.key === key || keepsPrevious ? state : { data: undefined, error: undefined };
  return { data, error, refresh: () => setRefreshes((count) => count + 1) };
}
