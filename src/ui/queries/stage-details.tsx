import type { JSX } from "preact";
import type { StageDetail, StageSummary, TaskSummary } from "../../client/monitoring-messages.ts";
import { formatBytes, formatCount, formatDuration, pluralize } from "../../config/units.ts";
import { Table, type TableColumn } from "../components/table.tsx";
import { Bars } from "../monitoring/bars.tsx";
import { formatCompact } from "../monitoring/formats.ts";
import { StatusBadge } from "../monitoring/status-badge.tsx";

const MAX_SHOWN_OPERATORS = 15;

interface StageProps {
  readonly stage: StageSummary;
  readonly detail: StageDetail;
}

function OperatorTimes({ stage, detail: { profile } }: StageProps): JSX.Element {
  if (!profile) {
    return (
      <p class="muted">
        {stage.status === "running"
          ? "Operators' times come as tasks finish."
          : "Its operators were not timed. Run the query in the editor to have them timed, unless this stage writes a table."}
      </p>
    );
  }
  const bars = profile.operators
    .filter(({ rows, milliseconds }) => rows + milliseconds > 0)
    .sort((a, b) => b.milliseconds - a.milliseconds)
    .slice(0, MAX_SHOWN_OPERATORS)
    .map(({ label, rows, milliseconds }) => ({
      label,
      value: milliseconds,
      text: `${pluralize(rows, "row", formatCompact)} · ${formatDuration(Number(milliseconds.toFixed(2)))}`,
    }));
  const tasks = pluralize(stage.tasks, "task");
  return (
    <>
      <Bars bars={bars} />
      <p class="muted">
        Summed over the threads of{" "}
        {profile.tasks < stage.tasks ? `${formatCount(profile.tasks)} of its ${tasks}` : tasks}.
      </p>
    </>
  );
}

export const StageOperators = ({ isSlowest, ...props }: StageProps & { isSlowest: boolean }): JSX.Element => (
  <section class="stack" aria-label="Operators">
    <h2>
      Operators of stage {props.stage.id}
      {isSlowest && ", the slowest"}
    </h2>
    <div class="card operators">
      <OperatorTimes {...props} />
    </div>
  </section>
);

const TASK_COLUMNS: readonly TableColumn<TaskSummary>[] = [
  { title: "Task", cell: ({ stage, partition }) => `${stage}.${partition}` },
  { title: "Node", cell: ({ nodeId }) => nodeId },
  { title: "State", cell: ({ status }) => <StatusBadge status={status} /> },
  { title: "Splits", class: "number", cell: ({ splits }) => formatCount(splits) },
  { title: "Rows from stages", class: "number", cell: ({ inputRows }) => formatCount(inputRows) },
  { title: "Rows out", class: "number", cell: ({ outputRows }) => formatCount(outputRows) },
  { title: "Bytes out", class: "number", cell: ({ outputBytes }) => formatBytes(outputBytes) },
  { title: "Time", class: "number", cell: ({ elapsedMs }) => formatDuration(elapsedMs) },
];

export const StageTasks = ({ stage, detail: { tasks } }: StageProps): JSX.Element => (
  <>
    <h2>
      Tasks of stage {stage.id}
      {tasks.length < stage.tasks && `: the slowest ${tasks.length} of ${formatCount(stage.tasks)}`}
    </h2>
    <Table label="Tasks" columns={TASK_COLUMNS} rows={tasks} />
  </>
);
