import { formatCount, pluralize } from "../config/units.ts";
import { type Child, h } from "./dom.ts";

const COMPACT = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 3 });

export const formatCompact = (count: number): string =>
  count < 100_000 ? formatCount(count) : count < 1e15 ? COMPACT.format(count) : count.toExponential(1);
export const sum = (numbers: readonly number[]): number => numbers.reduce((total, number) => total + number, 0);

export const badge = (state: string): HTMLElement =>
  h("span", { class: "badge", "data-state": state.toLowerCase() }, state.toLowerCase().replace("_", " "));

export const errorAlert = (error: unknown): HTMLElement =>
  h("p", { class: "problem", role: "alert" }, error instanceof Error ? error.message : String(error));

export const placeholder = (...children: Child[]): HTMLElement => h("p", { class: "empty" }, children);

export const heading = (title: string, ...tools: Child[]): HTMLElement =>
  h("div", { class: "toolbar" }, h("h1", {}, title), tools);

export const figures = (entries: Readonly<Record<string, Child>>): HTMLElement =>
  h(
    "dl",
    { class: "figures" },
    Object.entries(entries).map(([name, value]) => h("div", {}, h("dt", {}, name), h("dd", {}, value))),
  );

/** A box that scrolls, by keyboard too. */
export const scroller = (id: string, label: string, ...children: Child[]): HTMLElement =>
  h("div", { id, class: "scroller", role: "region", "aria-label": label, tabindex: 0 }, children);

export interface TableColumn<Row> {
  readonly title: Child;
  readonly class?: string;
  cell(row: Row): Child;
}

export const table = <Row>(label: string, columns: readonly TableColumn<Row>[], rows: readonly Row[]): HTMLElement =>
  scroller(
    label.toLowerCase().replaceAll(" ", "-"),
    label,
    h(
      "table",
      {},
      h(
        "thead",
        {},
        h(
          "tr",
          {},
          columns.map((column) => h("th", { scope: "col", class: column.class }, column.title)),
        ),
      ),
      h(
        "tbody",
        {},
        rows.map((row) =>
          h(
            "tr",
            {},
            columns.map((column) => h("td", { class: column.class }, column.cell(row))),
          ),
        ),
      ),
    ),
  );

/** As in the advisor and in Redshift: the largest share over the smallest, which counts as at least one row. */
const skewOf = (shares: readonly number[]): number => Math.max(1, ...shares) / Math.max(1, Math.min(...shares));

/** Few rows are uneven by chance, and cost nothing. */
const isSkewed = (shares: readonly number[]): boolean => skewOf(shares) >= 2 && Math.max(...shares) >= 1000;

export function skewText(shares: readonly number[], label = "skew"): HTMLElement {
  const skew = skewOf(shares);
  const attributes = { class: isSkewed(shares) ? "warning" : undefined, title: "The most rows over the fewest" };
  return h("span", attributes, `${label} ${skew < 10 ? skew.toFixed(2) : formatCompact(skew)}`);
}

function bar(dimension: "width" | "height", share: number, title?: string): HTMLElement {
  const filled = h("span");
  filled.style[dimension] = `${share > 0 ? Math.max(3, 100 * share) : 0}%`;
  return h("span", { class: "bar", title }, filled);
}

/** Rows by task or worker, small enough for a line of text. */
export function sparkBars(shares: readonly number[]): HTMLElement {
  const most = Math.max(1, ...shares);
  return h(
    "span",
    { class: `spark${isSkewed(shares) ? " skewed" : ""}`, role: "img", "aria-label": `Rows: ${shares.join(", ")}` },
    shares.map((rows) => bar("height", rows / most, pluralize(rows, "row"))),
  );
}

/** A labelled bar for each worker. `most` is the rows of a full bar. */
export const workerBars = (shares: readonly number[], most = Math.max(1, ...shares)): HTMLElement =>
  h(
    "div",
    { class: `bars${isSkewed(shares) ? " skewed" : ""}` },
    shares.map((rows, index) => [
      h("span", { class: "muted" }, `worker ${index}`),
      bar("width", rows / most),
      h("span", { class: "number" }, formatCount(rows)),
    ]),
  );
