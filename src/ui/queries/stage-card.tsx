import type { JSX } from "preact";
import type { StageSummary } from "../../client/monitoring-messages.ts";
import { formatCount, formatDuration, pluralize } from "../../config/units.ts";
import { Badge } from "../components/badge.tsx";
import { Skew, Sparks } from "../monitoring/bars.tsx";
import { formatCompact, UNKNOWN } from "../monitoring/formats.ts";
import { StatusBadge } from "../monitoring/status-badge.tsx";
import { setParams } from "../router.ts";

/** An estimate that is off by this factor can lead to another plan. */
const BAD_ESTIMATE = 10;

function Rows({ stage: { rows, estimatedRows, status } }: { stage: StageSummary }): JSX.Element {
  const ratio = Math.max(1, rows) / Math.max(1, estimatedRows ?? rows);
  const isOff = status === "finished" && Math.max(ratio, 1 / ratio) >= BAD_ESTIMATE;
  return (
    <div class="line">
      <strong>{status === "finished" || rows > 0 ? pluralize(rows, "row", formatCompact) : UNKNOWN}</strong>
      <span class={isOff ? "warning" : "muted"}>
        {typeof estimatedRows === "number" ? `estimated ${formatCompact(estimatedRows)}` : "no estimate"}
      </span>
    </div>
  );
}

function Tasks({ stage }: { stage: StageSummary }): JSX.Element {
  const { status, tasks, finishedTasks, partitionRows, scans } = stage;
  return (
    <div class="line muted">
      <span>
        {status === "running" && `${formatCount(finishedTasks)} of `}
        {pluralize(tasks, "task")}
      </span>
      {status === "finished" && partitionRows.length > 1 && (
        <span class="spread">
          <Sparks rows={partitionRows} />
          <span>
            {scans ? "out: " : "in: "}
            <Skew rows={partitionRows} places="parts" />
          </span>
        </span>
      )}
    </div>
  );
}

interface CardProps {
  readonly stage: StageSummary;
  readonly isSlowest: boolean;
  readonly isChosen: boolean;
}

export const StageCard = ({ stage, isSlowest, isChosen }: CardProps): JSX.Element => (
  <article class="card stage" data-stage={stage.id}>
    <div class="line">
      <h3>
        <button type="button" aria-pressed={isChosen} onClick={() => setParams({ stage: String(stage.index) })}>
          Stage {stage.id}
        </button>
      </h3>
      {stage.status !== "finished" && <StatusBadge status={stage.status} />}
      {isSlowest && <Badge tone="warning">slowest</Badge>}
      <span class="muted end">{formatDuration(stage.elapsedMs)}</span>
    </div>
    <ul>
      {stage.operators.map((label, index) => (
        <li key={index}>{label}</li>
      ))}
    </ul>
    <Rows stage={stage} />
    <Tasks stage={stage} />
  </article>
);
