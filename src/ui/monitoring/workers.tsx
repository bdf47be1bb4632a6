import type { JSX } from "preact";
import type { NodeSummary } from "../../client/monitoring-messages.ts";
import { formatCount, formatDuration } from "../../config/units.ts";
import { Loaded, Placeholder } from "../components/notice.tsx";
import { Figures, Page } from "../components/page.tsx";
import { Table, type TableColumn } from "../components/table.tsx";
import { useLookup } from "../use-lookup.ts";
import { lookups } from "../user.ts";
import { POLL_MS } from "./cluster.tsx";
import { formatMoment, formatSize, UNKNOWN } from "./formats.ts";
import { matchesSearch, Pager, pageOf, SearchBox } from "./list-controls.tsx";
import { StatusBadge } from "./status-badge.tsx";

const NODES_PER_PAGE = 50;

/** What needs attention comes first. */
const ORDER: readonly NodeSummary["status"][] = ["silent", "lost", "draining", "active"];

const compareNodes = (a: NodeSummary, b: NodeSummary): number =>
  ORDER.indexOf(a.status) - ORDER.indexOf(b.status) || (b.lostAt ?? 0) - (a.lostAt ?? 0) || (a.id < b.id ? -1 : 1);

const NodeState = ({ status, lostAt, cause }: NodeSummary): JSX.Element => (
  <>
    <StatusBadge status={status} />
    {lostAt !== undefined && (
      <small class="detail">
        {formatMoment(lostAt)}: {cause}
      </small>
    )}
  </>
);

const COLUMNS: readonly TableColumn<NodeSummary>[] = [
  { title: "Node", cell: ({ id }) => <strong>{id}</strong> },
  { title: "State", cell: NodeState },
  { title: "Address", cell: ({ uri }) => uri },
  { title: "Threads", class: "number", cell: ({ resources }) => resources?.threads ?? UNKNOWN },
  { title: "Memory", class: "number", cell: ({ resources }) => formatSize(resources?.memoryBytes) },
  { title: "Running tasks", class: "number", cell: ({ tasks }) => formatCount(tasks.running) },
  { title: "Finished", class: "number", cell: ({ tasks }) => formatCount(tasks.finished) },
  { title: "Failed", class: "number", cell: ({ tasks }) => formatCount(tasks.failed) },
  { title: "Time in tasks", class: "number", cell: ({ tasks }) => formatDuration(tasks.milliseconds) },
];

function NodeList({ nodes }: { nodes: readonly NodeSummary[] }): JSX.Element {
  const workers = nodes.filter(({ isCoordinator, resources }) => !isCoordinator || resources);
  const count = (wanted: NodeSummary["status"]): string =>
    formatCount(workers.filter(({ status }) => status === wanted).length);
  const found = nodes.filter(({ id, uri, status }) => matchesSearch(`${id} ${uri} ${status}`)).sort(compareNodes);
  return (
    <>
      <Figures
        entries={{ Active: count("active"), Silent: count("silent"), Draining: count("draining"), Lost: count("lost") }}
      />
      {found.length === 0 ? (
        <Placeholder>No node matches.</Placeholder>
      ) : (
        <Table label="Nodes" columns={COLUMNS} rows={pageOf(found, NODES_PER_PAGE)} keyOf={({ id }) => id} />
      )}
      <Pager total={found.length} size={NODES_PER_PAGE} />
      <p class="muted">Tasks are counted from the coordinator's start.</p>
    </>
  );
}

export function WorkersView(): JSX.Element {
  const lookup = useLookup(() => lookups.get<NodeSummary[]>("nodes"), [], { pollMs: POLL_MS });
  return (
    <Page title="Workers" tools={<SearchBox label="Search the nodes" />}>
      <Loaded lookup={lookup}>{(nodes) => <NodeList nodes={nodes} />}</Loaded>
    </Page>
  );
}
