const BYTES: Readonly<Record<string, number>> = { B: 1, kB: 2 ** 10, MB: 2 ** 20, GB: 2 ** 30, TB: 2 ** 40 };
const MILLISECONDS: Readonly<Record<string, number>> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

function parseAmount(text: string, units: Readonly<Record<string, number>>): number | undefined {
  const [, amount, unit] = /^\s*(\d+(?:\.\d+)?)\s*([a-z]+)\s*$/i.exec(text) ?? [];
  const scale = Object.entries(units).find(([name]) => name.toLowerCase() === unit?.toLowerCase())?.[1];
  return scale === undefined ? undefined : Number(amount) * scale;
}

function formatAmount(amount: number, units: Readonly<Record<string, number>>): string {
  const entries = Object.entries(units);
  const [unit, scale] = entries.findLast(([, size]) => size <= amount) ?? entries[0] ?? ["", 1];
  return `${Number((amount / scale).toPrecision(3))}${unit}`;
}

/** `512MB` as bytes. */
export const parseBytes = (text: string): number | undefined => parseAmount(text, BYTES);
export const formatBytes = (bytes: number): string => formatAmount(Math.round(bytes), BYTES);

/** `30s` as milliseconds. */
export const parseDuration = (text: string): number | undefined => parseAmount(text, MILLISECONDS);
export const formatDuration = (milliseconds: number): string => formatAmount(milliseconds, MILLISECONDS);

/** Rounded, with commas between the thousands. `toLocaleString` would slow a command's start by loading locales. */
export const formatCount = (count: number): string =>
  count >= 1e15 ? count.toExponential(1) : String(Math.round(count)).replace(/\B(?=(\d{3})+$)/g, ",");

/** `1 row`, `1,500 rows`. */
export const pluralize = (count: number, noun: string, format = formatCount): string =>
  `${format(count)} ${noun}${Math.round(count) === 1 ? "" : "s"}`;

export const parsePort = (text: string): number | undefined =>
  /^\d+$/.test(text) && Number(text) <= 65_535 ? Number(text) : undefined;
