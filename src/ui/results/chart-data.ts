import { type ClientColumn, cellsOf } from "../../client/client.ts";
import { magnitudeOf } from "./magnitudes.ts";

export type ChartKind = "bar" | "line";

export const MAX_POINTS: Readonly<Record<ChartKind, number>> = { bar: 200, line: 10_000 };

/** A smaller one could round to zero. */
const MIN_STEP = 1e-300;

export interface Point {
  /** From 0 to 1. */
  readonly x: number;
  /** NaN where there is nothing to draw, as for NULL. */
  readonly y: number;
  readonly label: string;
  readonly value: string;
}

/** Bars stand evenly, in the order of the rows. A line over numbers or times is drawn to scale. */
export function pointsOf(
  kind: ChartKind,
  columns: readonly ClientColumn[],
  rows: readonly string[],
  x: number,
  y: number,
): Point[] {
  const magnitude = kind === "line" ? magnitudeOf(columns[x]?.type ?? "") : undefined;
  const points = rows
    .slice(0, MAX_POINTS[kind])
    .map(cellsOf)
    .map((cells, index) => {
      const label = cells[x] ?? "NULL";
      const value = cells[y] ?? "NULL";
      return {
        x: magnitude ? magnitude(label) : index,
        y: Number.isFinite(Number(value)) ? Number(value) : NaN,
        label,
        value,
      };
    })
    .filter((point) => Number.isFinite(point.x))
    .sort((a, b) => a.x - b.x);
  const margin = kind === "bar" ? 0.5 : 0;
  const start = (points[0]?.x ?? 0) - margin;
  const span = (points.at(-1)?.x ?? 0) + margin - start;
  return points.map((point) => ({ ...point, x: span > 0 ? (point.x - start) / span : 0.5 }));
}

/** About five round numbers that take in the values and zero. */
export function ticksFor(values: readonly number[]): number[] {
  const known = values.filter(Number.isFinite);
  const least = Math.min(0, ...known);
  const most = Math.max(0, ...known) || (least < 0 ? 0 : 1);
  const rough = Math.max(MIN_STEP, most / 5 - least / 5);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  const first = Math.floor(least / step);
  return Array.from({ length: Math.ceil(most / step) - first + 1 }, (_, index) => (first + index) * step);
}
