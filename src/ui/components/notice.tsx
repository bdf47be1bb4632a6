import type { ComponentChildren, JSX } from "preact";
import type { Lookup } from "../use-lookup.ts";
import type { Tone } from "./badge.tsx";

/** A screen reader announces a bad one at once. */
export const Notice = ({ tone = "info", children }: { tone?: Tone; children: ComponentChildren }): JSX.Element => (
  <div class="notice" data-tone={tone} role={tone === "bad" ? "alert" : "status"}>
    {children}
  </div>
);

export const ErrorNotice = ({ error }: { error: unknown }): JSX.Element => (
  <Notice tone="bad">{error instanceof Error ? error.message : String(error)}</Notice>
);

/** Stands where there is nothing to show. */
export const Placeholder = ({ children }: { children: ComponentChildren }): JSX.Element => (
  <div class="empty">{children}</div>
);

interface LoadedProps<T> {
  readonly lookup: Lookup<T>;
  children(data: T): ComponentChildren;
}

/** A lookup's answer, under the error of its latest attempt. */
export const Loaded = <T,>({ lookup: { data, error }, children }: LoadedProps<T>): JSX.Element => (
  <>
    {error !== undefined && <ErrorNotice error={error} />}
    {data === undefined ? error === undefined && <Placeholder>Loading…</Placeholder> : children(data)}
  </>
);
