/** Draws what `queries --json` saved: for each query, each engine's time beside that of the first. */
import { readFileSync, writeFileSync } from "node:fs";
import type { QueryFigures } from "./queries.ts";
import { median } from "./report.ts";

const COLOURS = ["#c0392b", "#1f6fb2", "#e08e0b", "#2e8b57", "#7d5ba6"];
const WIDTH = 900;
const HEIGHT = 340;
const LEFT = 50;
const TOP = 40;
const BOTTOM = 45;
const RATIOS = [0.125, 0.25, 0.5, 1, 2, 4, 8];

const escapeXml = (text: string): string => text.replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`);

/** The scale is logarithmic, and a ratio beyond it stands at its edge. */
function heightOf(ratio: number): string {
  const place = Math.min(1, Math.max(0, (3.5 - Math.log2(ratio)) / 7));
  return (TOP + place * (HEIGHT - TOP - BOTTOM)).toFixed(1);
}

export function drawChart(json: string, svg: string): number {
  const { queries } = JSON.parse(readFileSync(json, "utf8")) as { queries: QueryFigures[] };
  const [baseline = "", ...engines] = queries[0]?.measurements.map(({ engine }) => escapeXml(engine)) ?? [];
  const step = (WIDTH - LEFT - 10) / queries.length;
  const grid = RATIOS.map(
    (ratio) =>
      `<path d="M${LEFT} ${heightOf(ratio)}H${WIDTH - 10}" stroke="${ratio === 1 ? "#333" : "#ddd"}"/><text x="${LEFT - 6}" y="${heightOf(ratio)}" dy="4" text-anchor="end">${ratio}×</text>`,
  );
  const marks = queries.flatMap(({ name, measurements }, position) => {
    const x = (LEFT + (position + 0.5) * step).toFixed(1);
    const [base = 0, ...times] = measurements.map(({ milliseconds }) => median(milliseconds));
    const dots = times.flatMap((time, engine) =>
      time / base > 0
        ? [
            `<circle cx="${x}" cy="${heightOf(time / base)}" r="${Math.min(4.5, step / 3).toFixed(1)}" fill="${COLOURS[engine]}"/>`,
          ]
        : [],
    );
    return [
      ...dots,
      `<text transform="translate(${x} ${HEIGHT - BOTTOM + 8}) rotate(90)" dy="3" font-size="${Math.min(12, step).toFixed(0)}">${escapeXml(name)}</text>`,
    ];
  });
  const legend = engines.map((engine, index) => `<tspan dx="18" fill="${COLOURS[index]}">● ${engine}</tspan>`);
  const parts = [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${HEIGHT}" font-family="sans-serif" font-size="12">`,
    `<title>Time relative to ${baseline}</title><rect width="100%" height="100%" fill="#fff"/>`,
    `<text x="${LEFT}" y="22">Time relative to ${baseline}; lower is faster${legend.join("")}</text>`,
  ];
  writeFileSync(svg, `${[...parts, ...grid, ...marks, "</svg>"].join("\n")}\n`);
  return 0;
}
