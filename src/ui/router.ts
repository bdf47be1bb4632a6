/** The address after its `#` holds the view and its state: `#/queries?search=orders`. */
import { signal } from "@preact/signals";

export interface Route {
  /** Decoded. The first names the view. */
  readonly path: readonly string[];
  readonly params: Readonly<Record<string, string>>;
}

/** An empty or undefined value is left out of the address. */
type Params = Readonly<Record<string, string | undefined>>;

function decode(part: string): string {
  try {
    return decodeURIComponent(part);
  } catch {
    return part;
  }
}

function readRoute(): Route {
  const [, path = "", query] = /^#?\/?([^?]*)(.*)$/s.exec(location.hash) ?? [];
  return { path: path.split("/").filter(Boolean).map(decode), params: Object.fromEntries(new URLSearchParams(query)) };
}

export const route = signal(readRoute());

addEventListener("hashchange", () => {
  route.value = readRoute();
});

export function hrefOf(path: readonly string[], params: Params = {}): string {
  const query = new URLSearchParams(Object.entries(params).flatMap(([name, value]) => (value ? [[name, value]] : [])));
  return `#/${path.map(encodeURIComponent).join("/")}${query.size > 0 ? `?${query}` : ""}`;
}

export function navigate(path: readonly string[], params?: Params): void {
  location.hash = hrefOf(path, params);
}

/** Changes the view's state without a new entry in the browser's history, so Back returns to it as it was left. */
export function setParams(changes: Params): void {
  const { path, params } = route.value;
  history.replaceState(null, "", hrefOf(path, { ...params, ...changes }));
  route.value = readRoute();
}
