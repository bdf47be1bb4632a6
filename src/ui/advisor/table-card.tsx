import type { JSX } from "preact";
import type { LayoutAdvice, Spread, TableAdvice } from "../../advisor/answer/advice.ts";
import { formatBytes, pluralize } from "../../config/units.ts";
import { Badge } from "../components/badge.tsx";
import { Skew, WorkerBars } from "../monitoring/bars.tsx";
import { isChanged, reasonsOf } from "./changes.ts";

interface DesignProps {
  readonly title: string;
  /** Null for a table that is not in the warehouse yet. */
  readonly distribution: string | null;
  readonly sortKey: readonly string[];
  readonly partitioning: readonly string[];
  readonly layouts: readonly LayoutAdvice[];
  readonly spread: Spread | null;
  /** The rows of a full bar. */
  readonly most: number;
}

const sortClause = (columns: readonly string[]): string =>
  columns.length > 0 ? `SORTKEY (${columns.join(", ")})` : "";

const Design = ({ title, distribution, sortKey, partitioning, layouts, spread, most }: DesignProps): JSX.Element => (
  <div class="design">
    <div class="line">
      <h3>{title}</h3>
      {spread && <Skew rows={spread.rowsPerNode} />}
    </div>
    {distribution === null ? <p class="muted">Not in the warehouse</p> : <code>{distribution}</code>}
    {sortKey.length > 0 && <code>{sortClause(sortKey)}</code>}
    {partitioning.length > 0 && <code>partitioning: {partitioning.join(", ")}</code>}
    {spread && <WorkerBars rows={spread.rowsPerNode} most={most} />}
    {layouts.map((layout) => (
      <p key={layout.name} class="layout">
        <span class="detail">
          Second layout {layout.name}: {formatBytes(layout.bytes)}
        </span>
        <code>
          ({layout.columns.join(", ")}) {layout.distribution} {sortClause(layout.sortKey)}
        </code>
      </p>
    ))}
  </div>
);

export function TableCard({ table }: { table: TableAdvice }): JSX.Element {
  const { before, after, sortKey, partitioning, layouts, runnerUp } = table;
  const changes = isChanged(table);
  const most = Math.max(1, ...(before?.rowsPerNode ?? []), ...(after?.rowsPerNode ?? []));
  return (
    <article class="card">
      <div class="toolbar">
        <h2>{table.table}</h2>
        <Badge tone={changes ? "info" : "good"}>{changes ? "change" : "keep"}</Badge>
        <span class="muted end">{pluralize(table.rows, "row")}</span>
      </div>
      <div class="designs">
        {changes && (
          <Design
            title="Now"
            distribution={table.current}
            sortKey={sortKey.current}
            partitioning={partitioning.current}
            layouts={layouts.filter(({ action }) => action !== "add")}
            spread={before}
            most={most}
          />
        )}
        <Design
          title={changes ? "Advised" : "Now"}
          distribution={table.distribution}
          sortKey={sortKey.advised}
          partitioning={partitioning.advised}
          layouts={layouts.filter(({ action }) => action !== "drop")}
          spread={after}
          most={most}
        />
      </div>
      <ul class="reasons">
        {reasonsOf(table).map((reason, index) => (
          <li key={index}>{reason}</li>
        ))}
      </ul>
      {runnerUp && (
        <p class="muted">
          Runner-up: {runnerUp.distribution}. {runnerUp.reason}
        </p>
      )}
    </article>
  );
}
