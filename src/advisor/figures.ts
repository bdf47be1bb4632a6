export const sum = (numbers: Iterable<number>): number => [...numbers].reduce((total, number) => total + number, 0);

export const formatPercent = (share: number): string => `${Number((100 * share).toPrecision(3))}%`;

export const formatWhole = (number: number): string => Math.round(number).toLocaleString("en-US");

export const formatTimes = (count: number): string =>
  ["once", "twice"][count - 1] ?? `${count.toLocaleString("en-US")} times`;
