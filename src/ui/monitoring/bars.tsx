import { Fragment, type JSX } from "preact";
import { describeSkew, isSkewed, nodesToDraw } from "../../advisor/skew.ts";
import { formatCount } from "../../config/units.ts";
import type { Tone } from "../components/badge.tsx";
import { cluster } from "./cluster.tsx";

const MAX_SPARKS = 12;

/** Anything above zero stays visible. */
const percentOf = (value: number, most: number): string => `${value > 0 ? Math.max(1.5, (100 * value) / most) : 0}%`;

export interface Bar {
  readonly label: string;
  readonly value: number;
  readonly text: string;
  readonly tone?: Tone;
}

/** `most` is the value of a full bar. */
export function Bars({ bars, most }: { bars: readonly Bar[]; most?: number }): JSX.Element {
  const full = most ?? Math.max(...bars.map(({ value }) => value));
  return (
    <div class="bars">
      {bars.map(({ label, value, text, tone = "info" }, index) => (
        <Fragment key={index}>
          <span class="bar-label" title={label}>
            {label}
          </span>
          <span class="bar" data-tone={tone}>
            <span style={{ width: percentOf(value, full) }} />
          </span>
          <span class="number">{text}</span>
        </Fragment>
      ))}
    </div>
  );
}

interface SpreadProps {
  /** By partition. */
  readonly rows: readonly number[];
}

const toneOf = (rows: readonly number[]): Tone => (isSkewed(rows) ? "warning" : "info");

export const Skew = ({ rows, places = "workers" }: SpreadProps & { places?: string }): JSX.Element => (
  <span class={isSkewed(rows) ? "warning" : "muted"}>{describeSkew(rows, places)}</span>
);

/** Small enough for a line of text. It stands beside `Skew`, which says the same in words. */
export function Sparks({ rows }: SpreadProps): JSX.Element {
  const most = Math.max(...rows);
  return (
    <span class="sparks" data-tone={toneOf(rows)} aria-hidden="true">
      {nodesToDraw(rows, MAX_SPARKS).map(([partition, count]) => (
        <span key={partition} class="bar">
          <span style={{ height: percentOf(count, most) }} />
        </span>
      ))}
    </span>
  );
}

/** A bar for each worker, under its id. The workers of a cluster of another size than this one have only numbers. */
export function WorkerBars({ rows, most, limit }: SpreadProps & { most?: number; limit?: number }): JSX.Element {
  const ids = cluster.value?.workers.length === rows.length ? cluster.value.workers : [];
  const tone = toneOf(rows);
  const bars = nodesToDraw(rows, limit).map(([partition, value]) => ({
    label: ids[partition] ?? `simulated ${partition + 1}`,
    value,
    text: formatCount(value),
    tone,
  }));
  return (
    <>
      <Bars bars={bars} most={most} />
      {bars.length < rows.length && (
        <p class="muted">The fullest and the emptiest of {formatCount(rows.length)} workers.</p>
      )}
    </>
  );
}
