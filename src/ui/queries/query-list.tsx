import type { JSX } from "preact";
import { QUERIES_PER_PAGE, type QueryList, type QuerySummary, STATUSES } from "../../client/monitoring-messages.ts";
import { formatCount, formatDuration } from "../../config/units.ts";
import { Loaded, Placeholder } from "../components/notice.tsx";
import { Figures, Page } from "../components/page.tsx";
import { Table, type TableColumn } from "../components/table.tsx";
import { cluster, POLL_MS } from "../monitoring/cluster.tsx";
import { formatMoment, formatSize, UNKNOWN } from "../monitoring/formats.ts";
import { currentSearch, Pager, SearchBox } from "../monitoring/list-controls.tsx";
import { StatusBadge } from "../monitoring/status-badge.tsx";
import { hrefOf, route, setParams } from "../router.ts";
import { useLookup } from "../use-lookup.ts";
import { lookups } from "../user.ts";
import { CancelButton } from "./cancel-button.tsx";

const TYPING_PAUSE_MS = 100;

const Statement = ({ id, sql, status, errorName }: QuerySummary): JSX.Element => (
  <>
    <a href={hrefOf(["queries", id])}>{sql || id}</a>
    {status === "failed" && <small class="detail">{errorName}</small>}
  </>
);

const columnsOf = (refresh: () => void): TableColumn<QuerySummary>[] => [
  { title: "State", cell: ({ status }) => <StatusBadge status={status} /> },
  { title: "Statement", class: "statement", cell: Statement },
  { title: "User", cell: ({ user }) => user },
  { title: "Source", class: "muted", cell: ({ source }) => source },
  { title: "Started", class: "number", cell: ({ createdAt }) => formatMoment(createdAt) },
  { title: "Time", class: "number", cell: ({ elapsedMs }) => formatDuration(elapsedMs) },
  { title: "Exchanged", class: "number", cell: ({ exchangedBytes }) => formatSize(exchangedBytes) },
  {
    title: <span class="unseen">Actions</span>,
    cell: ({ id, mayCancel }) => mayCancel && <CancelButton queryId={id} class="small" onCanceled={refresh} />,
  },
];

function Totals({ counts }: Pick<QueryList, "counts">): JSX.Element {
  const { planning = 0, running = 0, queued = 0, finished = 0, failed = 0 } = counts;
  const entries = {
    Running: formatCount(planning + running),
    Queued: formatCount(queued),
    Finished: formatCount(finished),
    Failed: formatCount(failed),
    Workers: cluster.value ? formatCount(cluster.value.workers.length) : UNKNOWN,
  };
  return <Figures entries={entries} />;
}

const StatusChoice = ({ status }: { status: string }): JSX.Element => (
  <select
    aria-label="State"
    value={status}
    onChange={(event) => setParams({ status: event.currentTarget.value, page: undefined })}
  >
    <option value="">All states</option>
    {STATUSES.map((each) => (
      <option key={each}>{each}</option>
    ))}
  </select>
);

export function QueriesView(): JSX.Element {
  const { status = "", page = "1" } = route.value.params;
  const filter = String(new URLSearchParams({ search: currentSearch(), status, page }));
  const lookup = useLookup(() => lookups.get<QueryList>(`queries?${filter}`), [filter], {
    pollMs: POLL_MS,
    debounceMs: currentSearch() ? TYPING_PAUSE_MS : 0,
    keepsPrevious: true,
  });
  const tools = (
    <>
      <StatusChoice status={status} />
      <SearchBox label="Search the queries" />
    </>
  );
  return (
    <Page title="Queries" tools={tools}>
      <Loaded lookup={lookup}>
        {({ queries, matches, counts }) => (
          <>
            <Totals counts={counts} />
            {matches === 0 ? (
              <Placeholder>{currentSearch() || status ? "No query matches." : "No query has run yet."}</Placeholder>
            ) : (
              <Table label="Queries" columns={columnsOf(lookup.refresh)} rows={queries} keyOf={({ id }) => id} />
            )}
            <Pager total={matches} size={QUERIES_PER_PAGE} />
          </>
        )}
      </Loaded>
    </Page>
  );
}
