import { type ClientColumn, cellsOf, type ResultPage } from "../../client/client.ts";
import { NUMERIC_TYPE } from "../../client/columns.ts";
import { formatCount, formatDuration, pluralize } from "../../config/units.ts";
import { present } from "../../types/errors.ts";
import { csvLines } from "../csv.ts";
import { button, type Child, h } from "../dom.ts";
import { table } from "../widgets.ts";

const MAX_SHOWN_ROWS = 1000;
const MAX_SHOWN_CELLS = 30_000;
const MAX_SHOWN_CELL_LENGTH = 100_000;
/** The rows are held in the browser's memory for the download. */
const MAX_KEPT_CHARACTERS = 100_000_000;

function cell(text: string | null | undefined): Child {
  if (typeof text !== "string") return h("span", { class: "null" }, "NULL");
  if (text.length <= MAX_SHOWN_CELL_LENGTH) return text;
  return [text.slice(0, MAX_SHOWN_CELL_LENGTH), h("span", { class: "null" }, "… the download has the rest")];
}

const grid = (columns: readonly ClientColumn[], rows: readonly string[]): HTMLElement =>
  table(
    "Result",
    columns.map(({ name, type }, index) => ({
      title: [name, h("small", {}, type)],
      class: NUMERIC_TYPE.test(type) ? "data number" : "data",
      cell: (cells: (string | null)[]) => cell(cells[index]),
    })),
    rows.map(cellsOf),
  );

function download(name: string, lines: string[]): void {
  const url = URL.createObjectURL(new Blob(lines, { type: "text/csv" }));
  h("a", { href: url, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(url), 60_000);
}

/** What one statement of the editor gave. */
export class StatementResult {
  private readonly started = performance.now();
  private readonly rows: string[] = [];
  private characters = 0;
  private last: ResultPage | undefined;

  get milliseconds(): number {
    return performance.now() - this.started;
  }

  /** False when there is no room for more. */
  add(page: ResultPage): boolean {
    this.last = page;
    for (const row of page.rows) {
      this.rows.push(row);
      this.characters += row.length;
    }
    return this.characters < MAX_KEPT_CHARACTERS;
  }

  element(): HTMLElement {
    const { queryId, columns = [], updateType, updateCount, progress } = present(this.last);
    const line = (summary: string, ...more: Child[]): HTMLElement =>
      h(
        "div",
        { class: "toolbar" },
        h("strong", {}, summary),
        h("span", { class: "muted" }, formatDuration(this.milliseconds)),
        progress.totalSplits > 0 && h("a", { href: `#/queries/${queryId}` }, "Stages"),
        more,
      );
    if (updateType !== undefined)
      return line(updateCount === undefined ? updateType : `${updateType}: ${pluralize(updateCount, "row")}`);
    const { rows } = this;
    const isWhole = progress.state === "FINISHED";
    const shown = rows.slice(0, Math.min(MAX_SHOWN_ROWS, Math.ceil(MAX_SHOWN_CELLS / columns.length)));
    const save = (): void => download(`${queryId}${isWhole ? "" : "-partial"}.csv`, csvLines(columns, rows));
    const tools = h(
      "span",
      { class: "rows toolbar end" },
      shown.length < rows.length && h("span", { class: "muted" }, `The first ${formatCount(shown.length)} are shown`),
      button(isWhole ? "Download CSV" : "Download these as CSV", save),
    );
    return h(
      "div",
      { class: "stack" },
      line(`${isWhole ? "" : "Stopped after "}${pluralize(rows.length, "row")}`, tools),
      !isWhole &&
        h("p", { class: "warning" }, "The result is too large for a browser. skein -e writes one of any size."),
      h("div", { class: "rows result" }, grid(columns, shown)),
    );
  }
}
