/** A list's search and page are part of the address, so Back returns to them. */
import type { JSX } from "preact";
import { formatCount } from "../../config/units.ts";
import { Button } from "../components/button.tsx";
import { route, setParams } from "../router.ts";

export const currentSearch = (): string => (route.value.params.search ?? "").trim();

export const matchesSearch = (text: string): boolean => text.toLowerCase().includes(currentSearch().toLowerCase());

export const SearchBox = ({ label }: { label: string }): JSX.Element => (
  <input
    type="search"
    aria-label={label}
    placeholder="Search"
    value={route.value.params.search ?? ""}
    onInput={(event) => setParams({ search: event.currentTarget.value, page: undefined })}
  />
);

/** From 1. */
const currentPage = (total: number, size: number): number =>
  Math.max(1, Math.min(Math.floor(Number(route.value.params.page)) || 1, Math.ceil(total / size)));

export function pageOf<T>(items: readonly T[], size: number): T[] {
  const end = currentPage(items.length, size) * size;
  return items.slice(end - size, end);
}

export function Pager({ total, size }: { total: number; size: number }): JSX.Element | null {
  if (total <= size) return null;
  const page = currentPage(total, size);
  const last = Math.min(page * size, total);
  // A button that is `disabled` would lose the focus.
  const turn = (title: string, target: number, isPossible: boolean): JSX.Element => (
    <Button aria-disabled={!isPossible} onClick={() => isPossible && setParams({ page: String(target) })}>
      {title}
    </Button>
  );
  return (
    <div class="toolbar">
      <span class="muted end" role="status">
        {formatCount((page - 1) * size + 1)} to {formatCount(last)} of {formatCount(total)}
      </span>
      {turn("Previous", page - 1, page > 1)}
      {turn("Next", page + 1, last < total)}
    </div>
  );
}
