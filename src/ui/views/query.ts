import type { QueryDetail } from "../../client/console-messages.ts";
import { formatBytes, formatCount, formatDuration } from "../../config/units.ts";
import type { StageRecord, TaskRecord } from "../../types/query-records.ts";
import { button, type Child, h } from "../dom.ts";
import { createLiveView, type ViewContext } from "../view.ts";
import { badge, errorAlert, figures, heading, placeholder, scroller, table } from "../widgets.ts";
import { stageGraph } from "./stage-graph.ts";

const MAX_SHOWN_SQL = 100_000;
const MAX_SHOWN_TASKS = 1000;

const taskTable = (label: string, tasks: readonly TaskRecord[], now: number): HTMLElement =>
  table<TaskRecord>(
    label,
    [
      { title: "Task", cell: ({ stage, partition }) => `${stage}.${partition}` },
      { title: "Node", cell: ({ nodeId }) => nodeId },
      { title: "State", cell: ({ state }) => badge(state) },
      { title: "Splits", class: "number", cell: ({ splits }) => formatCount(splits) },
      { title: "Rows from stages", class: "number", cell: ({ inputRows }) => formatCount(inputRows) },
      { title: "Rows out", class: "number", cell: ({ outputRows }) => formatCount(outputRows) },
      { title: "Bytes out", class: "number", cell: ({ outputBytes }) => formatBytes(outputBytes) },
      { title: "Time", class: "number", cell: ({ createdAt, endedAt = now }) => formatDuration(endedAt - createdAt) },
    ],
    tasks.slice(0, MAX_SHOWN_TASKS),
  );

function runSections({ stages, now, endedAt, hasMoreStages, exchangedBytes }: QueryDetail): Child {
  if (exchangedBytes === undefined)
    return placeholder("The stages are not shown: a view here reads a table that you may not.");
  if (stages.length === 0)
    return placeholder(endedAt === undefined ? "No stage has started yet." : "This statement ran no stages.");
  const runs = [...new Set(stages.map(({ run }) => run))];
  const section = (own: readonly StageRecord[], suffix: string): Child => {
    const tasks = own.toSorted((a, b) => a.id - b.id).flatMap((stage) => stage.tasks);
    return [
      h("h2", {}, `Stages${suffix}`),
      stageGraph(`Stage graph${suffix}`, own, now),
      h("h2", {}, `Tasks${suffix}`, tasks.length > MAX_SHOWN_TASKS && `: the first ${formatCount(MAX_SHOWN_TASKS)}`),
      taskTable(`Tasks${suffix}`, tasks, now),
    ];
  };
  return [
    hasMoreStages && h("p", { class: "warning" }, `Only the first ${stages.length} stages are kept.`),
    runs.map((run, index) =>
      section(
        stages.filter((stage) => stage.run === run),
        runs.length > 1 ? ` of plan ${index + 1}` : "",
      ),
    ),
  ];
}

export function queryView(id: string, { client, signal, edit }: ViewContext): HTMLElement[] {
  let isRunning = false;
  async function draw(): Promise<Child> {
    const detail = await client.get<QueryDetail>(`queries/${encodeURIComponent(id)}`);
    const { sql, state, error, now, createdAt, endedAt, planningMs, exchangedBytes } = detail;
    isRunning = endedAt === undefined;
    return [
      h(
        "div",
        { class: "toolbar" },
        figures({
          State: badge(state),
          Started: new Date(createdAt).toLocaleString(),
          Time: formatDuration((endedAt ?? now) - createdAt),
          Planning: formatDuration(planningMs),
          Exchanged: exchangedBytes === undefined ? "–" : formatBytes(exchangedBytes),
        }),
        button("Open in the editor", () => edit(sql), { id: "edit", class: "end" }),
        isRunning && button("Cancel", () => client.cancel(id).then(view.refresh, view.refresh), { id: "cancel" }),
      ),
      error !== undefined && errorAlert(error),
      scroller("sql", "The statement", h("pre", {}, sql.slice(0, MAX_SHOWN_SQL), sql.length > MAX_SHOWN_SQL && "…")),
      runSections(detail),
    ];
  }
  const view = createLiveView(signal, draw, async () => isRunning);
  return [heading(`Query ${id}`), view.element];
}
