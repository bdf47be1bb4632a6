import { formatBytes, formatDuration, pluralize } from "../../config/units.ts";
import { present } from "../../types/errors.ts";
import type { StageInput, StageRecord } from "../../types/query-records.ts";
import { type Child, fill, h, svg } from "../dom.ts";
import { layOut } from "../stage-layout.ts";
import { badge, formatCompact, scroller, skewText, sparkBars, sum } from "../widgets.ts";

/** An estimate that is off by this factor can lead to another plan. */
const BAD_ESTIMATE = 10;
const ARROW = 7;
const ROW_GAP = 36;

function stateOf({ tasks }: StageRecord): string {
  return ["FAILED", "RUNNING", "CANCELED"].find((state) => tasks.some((task) => task.state === state)) ?? "FINISHED";
}

function rowsLine({ estimatedRows, tasks }: StageRecord, isFinished: boolean): Child {
  const rows = sum(tasks.map(({ outputRows }) => outputRows));
  const ratio = Math.max(1, rows) / Math.max(1, estimatedRows ?? rows);
  const isOff = isFinished && Math.max(ratio, 1 / ratio) >= BAD_ESTIMATE;
  const estimate = estimatedRows === undefined ? "no estimate" : `estimated ${formatCompact(estimatedRows)}`;
  return [
    h("strong", {}, isFinished || rows > 0 ? pluralize(rows, "row", formatCompact) : "–"),
    h("span", { class: isOff ? "warning" : "muted" }, estimate),
  ];
}

/** By the rows that each task read. A scan's are not pluralize, so there it goes by the rows written. */
function skewSummary({ tasks }: StageRecord): HTMLElement {
  const scans = tasks.some(({ splits }) => splits > 0);
  const shares = tasks.map(({ inputRows, outputRows }) => (scans ? outputRows : inputRows));
  return h("span", { class: "toolbar" }, sparkBars(shares), skewText(shares, scans ? "skew out" : "skew in"));
}

function card(stage: StageRecord, now: number): HTMLElement {
  const { id, tasks, operators } = stage;
  const state = stateOf(stage);
  const time = Math.max(0, ...tasks.map(({ createdAt, endedAt = now }) => endedAt - createdAt));
  return h(
    "article",
    { class: "card stage" },
    h(
      "div",
      { class: "line" },
      h("h3", {}, `Stage ${id}`),
      state !== "FINISHED" && badge(state),
      h("span", { class: "muted" }, formatDuration(time)),
    ),
    h(
      "ul",
      {},
      operators.map((label) => h("li", { title: label }, label)),
    ),
    h("div", { class: "line" }, rowsLine(stage, state === "FINISHED")),
    h(
      "div",
      { class: "line muted" },
      h("span", {}, pluralize(tasks.length, "task")),
      tasks.length > 1 && state === "FINISHED" && skewSummary(stage),
    ),
  );
}

function edgeLabel({ kind, keys, rows, bytes }: StageInput, reader: number): HTMLElement {
  const movement = keys ? `${kind} on ${keys}` : kind;
  return h(
    "div",
    { class: "edge", "data-kind": kind, title: `${movement}, to stage ${reader}` },
    h("span", {}, movement, h("span", { class: "unseen" }, `, to stage ${reader}:`)),
    h("span", {}, `${pluralize(rows, "row", formatCompact)} · ${formatBytes(bytes)}`),
  );
}

interface Edge {
  readonly input: StageInput;
  readonly label: HTMLElement;
  readonly source: HTMLElement;
  readonly reader: HTMLElement;
  /** Where it meets the reader's lower side, from 0 to 1. */
  readonly port: number;
}

/** An arrow from the source through its label, as thick as its share of the most bytes on any edge. */
function arrow({ input, label, source, reader, port }: Edge, origin: DOMRect, mostBytes: number): Child {
  const from = source.getBoundingClientRect();
  const via = label.getBoundingClientRect();
  const to = reader.getBoundingClientRect();
  const x = via.left + via.width / 2 - origin.left;
  const endX = to.left + to.width * port - origin.left;
  // It turns only in the gap below the reader's row, where there are no cards.
  const rowEnd = present(reader.parentElement ?? undefined).getBoundingClientRect().bottom - origin.top;
  const startY = from.top - origin.top;
  const turnY = rowEnd + ROW_GAP;
  const tipY = to.bottom - origin.top;
  const endY = tipY + ARROW;
  const middleY = rowEnd + ROW_GAP / 2;
  const line = `M${x} ${startY}V${turnY}C${x} ${middleY} ${endX} ${middleY + ARROW} ${endX} ${rowEnd + ARROW}V${endY}`;
  return svg(
    "g",
    { "data-kind": input.kind },
    svg("path", { d: line, fill: "none", "stroke-width": 1.5 + 3.5 * Math.sqrt(input.bytes / mostBytes) }),
    svg("path", { d: `M${endX} ${tipY}l${ARROW - 1} ${ARROW + 1}h${2 - 2 * ARROW}z`, stroke: "none" }),
  );
}

/** Rows flow upward. The grid places the cards, and the arrows are drawn once the browser has measured them. */
export function stageGraph(title: string, stages: readonly StageRecord[], now: number): HTMLElement {
  const cells = layOut(stages);
  const cards = new Map(stages.map((stage) => [stage.id, card(stage, now)]));
  const columnOf = ({ id }: StageRecord): number => present(cells.get(id)).column;
  const edges = stages
    .toSorted((a, b) => columnOf(a) - columnOf(b))
    .flatMap(({ id, inputs }) =>
      inputs.map((input, index): Edge => {
        const source = present(cards.get(input.stage));
        const reader = present(cards.get(id));
        return { input, label: edgeLabel(input, id), source, reader, port: (index + 1) / (inputs.length + 1) };
      }),
    );
  const placed = [...cells].toReversed().map(([id, { row, column, span }]) => {
    const labels = edges.filter(({ input }) => input.stage === id).map(({ label }) => label);
    const cell = h("div", { class: "cell" }, labels.length > 0 && h("div", { class: "labels" }, labels), cards.get(id));
    cell.style.gridArea = `${row + 1} / ${column + 1} / span 1 / span ${span}`;
    return cell;
  });
  const arrows = svg("svg", { "aria-hidden": "true" });
  const graph = h("div", { class: "graph" }, arrows, placed);
  graph.style.rowGap = `${ROW_GAP}px`;
  const mostBytes = Math.max(1, ...edges.map(({ input }) => input.bytes));
  const observer = new ResizeObserver(() => {
    if (!graph.isConnected) return observer.disconnect();
    fill(
      arrows,
      edges.map((edge) => arrow(edge, graph.getBoundingClientRect(), mostBytes)),
    );
  });
  observer.observe(graph);
  return scroller(title.toLowerCase().replaceAll(" ", "-"), title, graph);
}
