import type { Advice, QueryAdvice, Spread, TableAdvice } from "../../advisor/answer/advice.ts";
import { cellsOf } from "../../client/client.ts";
import { formatBytes, formatCount } from "../../config/units.ts";
import { MAX_ADVISED_NODES } from "../../sql/limits.ts";
import { quoteString } from "../../sql/quoting.ts";
import { SkeinError } from "../../types/errors.ts";
import { button, type Child, fill, h } from "../dom.ts";
import type { ViewContext } from "../view.ts";
import { badge, errorAlert, figures, heading, placeholder, scroller, skewText, table, workerBars } from "../widgets.ts";

function tableCard({ table: name, distribution, current, keep, reasons, runnerUp, before, after }: TableAdvice): Child {
  const most = Math.max(1, ...(before?.rowsPerNode ?? []), ...(after?.rowsPerNode ?? []));
  const spread = (label: string, { rowsPerNode }: Spread): Child => [
    h("div", { class: "line" }, h("h3", {}, label), h("span", { class: "muted" }, skewText(rowsPerNode))),
    workerBars(rowsPerNode, most),
  ];
  return h(
    "article",
    { class: "card" },
    h("div", { class: "line" }, h("h2", {}, name), badge(keep ? "keep" : "change")),
    h(
      "div",
      {},
      h("code", {}, distribution),
      !keep && current !== null && h("div", { class: "muted" }, `in place of ${current}`),
    ),
    h(
      "ul",
      { class: "reasons" },
      reasons.map((reason) => h("li", {}, reason)),
    ),
    runnerUp !== null && h("p", { class: "muted" }, `Runner-up: ${runnerUp.distribution}. ${runnerUp.reason}`),
    before !== null && !keep && spread("Now", before),
    after !== null && spread(keep ? "Now" : "Advised", after),
  );
}

const trafficTable = (queries: readonly QueryAdvice[]): HTMLElement =>
  table<QueryAdvice>(
    "Predicted bytes",
    [
      { title: "Statement", class: "statement", cell: ({ sql }) => sql },
      { title: "Runs", class: "number", cell: ({ weight }) => formatCount(weight) },
      { title: "Now", class: "number", cell: ({ bytesBefore }) => formatBytes(bytesBefore) },
      { title: "Advised", class: "number", cell: ({ bytesAfter }) => formatBytes(bytesAfter) },
    ],
    queries,
  );

function report(advice: Advice, edit: ViewContext["edit"]): Child {
  const { nodes, bytesBefore, bytesAfter, tables, queries, notes, skipped, statements } = advice;
  const script = ["START TRANSACTION", ...statements, "COMMIT"].map((statement) => `${statement};`).join("\n");
  const skips = skipped.map(({ line, reason }) => `Skipped${line === null ? "" : ` line ${line}`}: ${reason}`);
  return [
    h(
      "div",
      { class: "toolbar" },
      figures({
        Workers: formatCount(nodes),
        "Exchanged now": formatBytes(bytesBefore),
        "As advised": formatBytes(bytesAfter),
      }),
      statements.length > 0 && button("Open the changes in the editor", () => edit(script), { class: "end" }),
    ),
    h(
      "ul",
      { class: "reasons muted" },
      [...notes, ...skips].map((note) => h("li", {}, note)),
    ),
    statements.length > 0
      ? scroller("changes", "The changes", h("pre", {}, script))
      : placeholder("Keep every table as it is."),
    h("div", { class: "cards" }, tables.map(tableCard)),
    queries.length > 0 && [h("h2", {}, "Bytes that each statement is predicted to move"), trafficTable(queries)],
  ];
}

export function advisorView({ client, signal, edit }: ViewContext): HTMLElement[] {
  const workload = h("textarea", {
    rows: 3,
    spellcheck: "false",
    "aria-label": "Workload",
    placeholder: "Paste a workload, or leave this empty to use the queries that have run",
  });
  const nodes = h("input", { type: "number", min: 2, max: MAX_ADVISED_NODES, placeholder: "auto" });
  const status = h("span", { class: "muted", role: "status" });
  const submit = h("button", { class: "primary" }, "Advise");
  const form = h(
    "form",
    { class: "stack" },
    workload,
    h("div", { class: "toolbar" }, submit, h("label", {}, "Workers", nodes), status),
  );
  const answer = h(
    "div",
    { class: "stack" },
    placeholder("The advisor proposes a distribution for each table, and changes nothing."),
  );
  let isRunning = false;

  async function advise(): Promise<Advice> {
    const options = [
      "format = 'json'",
      ...(nodes.value === "" ? [] : [`nodes = ${nodes.valueAsNumber}`]),
      ...(workload.value.trim() === "" ? [] : [`workload = ${quoteString(workload.value)}`]),
    ];
    const rows: string[] = [];
    for await (const page of client.execute(`ADVISE DISTRIBUTION WITH (${options.join(", ")})`, { signal })) {
      fill(status, `${page.progress.activity ?? "running"}…`);
      rows.push(...page.rows);
    }
    return JSON.parse(rows.flatMap(cellsOf).join(""));
  }

  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (isRunning) return;
    isRunning = true;
    // The user has not seen the statement, so a place in it would mean nothing.
    const failure = (error: unknown): Child => errorAlert(error instanceof SkeinError ? error.reason : error);
    fill(answer, await advise().then((advice) => report(advice, edit), failure));
    fill(status);
    isRunning = false;
  });
  return [heading("Advisor"), form, answer];
}
