export const sum = (numbers: Iterable<number>): number => [...numbers].reduce((total, number) => total + number, 0);

export const formatPercent = (share: number): string => `${Number((100 * share).toPrecision(3))}%`;

export const formatWhole = (number: number): string => Math.round(number).toLocaleString("en-US");

export const formatTimes = (count: number): string =>
  ["once", "twice"][count - 1] ?? `${count.toLocaleString("en-US")} times`;

/** A sketch counts this few values exactly. */
const MAX_EXACT_COUNT = 9;

/** An estimate, with no more digits than are known. */
export const formatEstimate = (number: number): string =>
  number <= MAX_EXACT_COUNT ? formatWhole(number) : `about ${formatWhole(Number(number.toPrecision(2)))}`;

const MAX_LISTED = 3;

/** "a, b and c", or "a, b, c and 2 more". */
export function formatList(items: readonly string[]): string {
  const shown =
    items.length > MAX_LISTED ? [...items.slice(0, MAX_LISTED), `${items.length - MAX_LISTED} more`] : items;
  return [shown.slice(0, -1).join(", "), shown.at(-1)].filter(Boolean).join(" and ");
}
