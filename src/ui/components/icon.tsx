import type { JSX } from "preact";

/** Strokes on a grid of 16. */
const PATHS = {
  bars: "M3 13V8M8 13V3M13 13V6",
  catalog: "M3 4c0-2.6 10-2.6 10 0s-10 2.6-10 0v8c0 2.6 10 2.6 10 0V4M3 8c0 2.6 10 2.6 10 0",
  chevron: "M6 4l4 4-4 4",
  close: "M4 4l8 8M12 4l-8 8",
  copy: "M6 6h7.5v7.5H6zM3.5 10h-1V2.5H10v1",
  download: "M8 2.5v8M4.5 7.5L8 11l3.5-3.5M3 13.5h10",
  edit: "M3 13l.7-3L11 2.7 13.3 5 6 12.3z",
  line: "M2 12l4-5 3 3 5-6",
  open: "M6.5 3.5H3V13h9.5V9.5M9 2.5h4.5V7M13 3L7.5 8.5",
  play: "M4.5 3v10l8-5z",
  plus: "M8 3v10M3 8h10",
  refresh: "M13 8a5 5 0 1 1-1.6-3.7L13 6M13 2.5V6H9.5",
  schema: "M2 3.5h4L7.5 5H14v7.5H2z",
  sidebar: "M2 3h12v10H2zM6 3v10",
  stop: "M4 4h8v8H4z",
  table: "M2 3h12v10H2zM2 6.5h12M6.5 6.5V13",
  theme: "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2v12M10 3v10M12 4v8",
};

export type IconName = keyof typeof PATHS;

export const Icon = ({ name }: { readonly name: IconName }): JSX.Element => (
  <svg class={`icon icon-${name}`} viewBox="0 0 16 16" aria-hidden="true">
    <path d={PATHS[name]} />
  </svg>
);
