import type { JSX } from "preact";
import { useMemo, useRef, useState } from "preact/hooks";
import type { ClientColumn } from "../../client/client.ts";
import { NUMERIC_TYPE } from "../../client/columns.ts";
import { formatCount } from "../../config/units.ts";
import { Placeholder } from "../components/notice.tsx";
import { Select } from "../components/select.tsx";
import { useViewport } from "../components/use-viewport.ts";
import { type ChartKind, MAX_POINTS, type Point, pointsOf, ticksFor } from "./chart-data.ts";

const MARGIN = { top: 12, right: 24, bottom: 64, left: 60 };
const LABEL_SPACING = { bar: 22, line: 64 };
const LABEL_LENGTH = 12;
const MAX_BAR_WIDTH = 72;
const MAX_DOTS = 200;

const COMPACT = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 3 });

const shorten = (label: string): string =>
  label.length > LABEL_LENGTH ? `${label.slice(0, LABEL_LENGTH - 1)}…` : label;

function Plot({ kind, points, title }: { kind: ChartKind; points: readonly Point[]; title: string }): JSX.Element {
  const box = useRef<HTMLDivElement>(null);
  const { width, height } = useViewport(box);
  const ticks = ticksFor(points.map(({ y }) => y));
  const [least = 0] = ticks;
  const most = ticks.at(-1) ?? 1;
  const across = Math.max(0, width - MARGIN.left - MARGIN.right);
  const floor = height - MARGIN.bottom;
  const xOf = (x: number): number => MARGIN.left + x * across;
  const yOf = (y: number): number => floor - ((y - least) / (most - least)) * (floor - MARGIN.top);
  const drawn = points.filter(({ y }) => !Number.isNaN(y));
  const barWidth = Math.min(MAX_BAR_WIDTH, (0.75 * across) / points.length);

  let lastLabelled = -Infinity;
  const labelled = points.filter(({ x }) => {
    if (xOf(x) - lastLabelled < LABEL_SPACING[kind]) return false;
    lastLabelled = xOf(x);
    return true;
  });

  // The line breaks where a value is missing.
  const line = (): string =>
    points
      .map(({ x, y }, index) =>
        Number.isNaN(y) ? "" : `${Number.isNaN(points[index - 1]?.y ?? NaN) ? "M" : "L"}${xOf(x)} ${yOf(y)}`,
      )
      .join("");

  const mark = ({ x, y, label, value }: Point): JSX.Element => {
    const tip = <title>{`${label}: ${value}`}</title>;
    return kind === "line" ? (
      <circle class="mark" cx={xOf(x)} cy={yOf(y)} r={3}>
        {tip}
      </circle>
    ) : (
      <rect
        class="mark"
        x={xOf(x) - barWidth / 2}
        y={yOf(Math.max(0, y))}
        width={barWidth}
        height={Math.abs(yOf(y) - yOf(0))}
        rx={2}
      >
        {tip}
      </rect>
    );
  };

  return (
    <div class="plot" ref={box}>
      <svg role="img" aria-label={title}>
        {ticks.map((tick) => (
          <g key={tick} transform={`translate(0 ${yOf(tick)})`}>
            <line x1={MARGIN.left} x2={MARGIN.left + across} />
            <text x={MARGIN.left - 8} dy="0.35em">
              {COMPACT.format(tick)}
            </text>
          </g>
        ))}
        {labelled.map(({ x, label }) => (
          <text key={x} transform={`translate(${xOf(x) + 4} ${floor + 14}) rotate(-35)`}>
            {shorten(label)}
          </text>
        ))}
        {kind === "line" && <path d={line()} />}
        {drawn.length <= MAX_DOTS && drawn.map(mark)}
      </svg>
    </div>
  );
}

interface ChartProps {
  readonly kind: ChartKind;
  readonly columns: readonly ClientColumn[];
  readonly rows: readonly string[];
}

/** It starts with the last column of numbers, over the first column of anything else. */
export function Chart({ kind, columns, rows }: ChartProps): JSX.Element {
  const all = columns.map(({ name }, index) => [index, name] as const);
  const numeric = all.filter(([index]) => NUMERIC_TYPE.test(columns[index]?.type ?? ""));
  const [x, setX] = useState(all.find((column) => !numeric.includes(column))?.[0] ?? 0);
  const [y, setY] = useState(numeric.at(-1)?.[0] ?? 0);
  const points = useMemo(() => pointsOf(kind, columns, rows, x, y), [kind, rows, x, y]);
  if (numeric.length === 0 || rows.length === 0)
    return <Placeholder>A chart needs rows with a column of numbers.</Placeholder>;
  return (
    <div class="chart">
      <div class="toolbar">
        <Select label="Show" value={y} options={numeric} onChange={setY} />
        <Select label="By" value={x} options={all} onChange={setX} />
        {rows.length > MAX_POINTS[kind] && (
          <span class="warning">Only the first {formatCount(MAX_POINTS[kind])} rows are drawn</span>
        )}
      </div>
      <Plot kind={kind} points={points} title={`${columns[y]?.name} by ${columns[x]?.name}`} />
    </div>
  );
}
