import type { JSX } from "preact";
import { sum } from "../../advisor/figures.ts";
import type { QueryDetail } from "../../client/monitoring-messages.ts";
import { formatBytes, formatDuration } from "../../config/units.ts";
import { quoteIdentifier } from "../../sql/quoting.ts";
import { Button } from "../components/button.tsx";
import { Loaded, Notice, Placeholder } from "../components/notice.tsx";
import { Figures, Page, Scroller } from "../components/page.tsx";
import { openInEditor } from "../editor/open-in-editor.ts";
import { POLL_MS } from "../monitoring/cluster.tsx";
import { abridge, formatMoment, formatSize, UNKNOWN } from "../monitoring/formats.ts";
import { StatusBadge } from "../monitoring/status-badge.tsx";
import { route } from "../router.ts";
import { useLookup } from "../use-lookup.ts";
import { identity, lookups } from "../user.ts";
import { CancelButton } from "./cancel-button.tsx";
import { StageOperators, StageTasks } from "./stage-details.tsx";
import { StageGraph } from "./stage-graph.tsx";

const MAX_SHOWN_SQL = 100_000;

/** A draft has one schema, so any other search path than the one that this implies is set in its text. */
function edit({ sql, catalog, schema, searchPath = [], dialect }: QueryDetail): void {
  const implied = dialect === "postgresql" && schema === "public" ? [identity.user, schema] : [schema];
  const isImplied = searchPath.length === 0 || JSON.stringify(searchPath) === JSON.stringify(implied);
  const setting = isImplied ? "" : `SET search_path TO ${searchPath.map(quoteIdentifier).join(", ")};\n`;
  openInEditor({ sql: setting + sql, catalog, schema, dialect });
}

function Summary({ query }: { query: QueryDetail }): JSX.Element {
  const { status, exchangedBytes, stages } = query;
  const gathers = stages.flatMap(({ inputs }) => inputs).filter(({ kind }) => kind === "gather");
  const entries = {
    State: <StatusBadge status={status} />,
    User: query.user,
    Schema: [query.catalog, query.schema].filter(Boolean).join(".") || UNKNOWN,
    Dialect: query.dialect === "trino" ? "Trino" : "PostgreSQL",
    Started: formatMoment(query.createdAt),
    Time: formatDuration(query.elapsedMs),
    Planning: formatDuration(query.planningMs),
    Queued: formatDuration(query.queuedMs),
    Exchanged: formatSize(exchangedBytes),
    ...(gathers.length > 0 && { Gathered: formatBytes(sum(gathers.map(({ bytes }) => bytes))) }),
  };
  return (
    <>
      <Figures entries={entries} />
      {gathers.length > 0 && (
        <p class="muted">
          Exchanged counts repartitions and broadcasts, which a table's distribution can avoid. Gathered counts the rows
          that were brought to one task.
        </p>
      )}
    </>
  );
}

function whyNoStages({ exchangedBytes, hasLostStages, isOver }: QueryDetail): string {
  if (exchangedBytes === undefined) return "The stages are not shown: a view here reads a table that its user may not.";
  if (hasLostStages) return "This query had too many tasks for its stages to outlast the restart.";
  return isOver ? "This statement ran no stages." : "No stage has started yet.";
}

function Stages({ query }: { query: QueryDetail }): JSX.Element {
  const { stages, chosen, hasMoreStages } = query;
  const stage = chosen && stages[chosen.index];
  if (!chosen || !stage) return <Placeholder>{whyNoStages(query)}</Placeholder>;
  const slowest = stages.length > 1 ? query.slowest : undefined;
  const runs = [...new Set(stages.map(({ run }) => run))];
  return (
    <>
      {hasMoreStages && <Notice tone="warning">Only the first {stages.length} stages are kept.</Notice>}
      <div class="beside">
        <div class="stack">
          {runs.map((run, position) => (
            <StageGraph
              key={run}
              title={runs.length > 1 ? `Stages of plan ${position + 1}` : "Stages"}
              stages={stages.filter((each) => each.run === run)}
              slowest={slowest}
              chosen={chosen.index}
            />
          ))}
        </div>
        <StageOperators stage={stage} detail={chosen} isSlowest={chosen.index === slowest} />
      </div>
      <StageTasks stage={stage} detail={chosen} />
    </>
  );
}

export function QueryPage({ id }: { id: string }): JSX.Element {
  const { stage } = route.value.params;
  const path = `queries/${encodeURIComponent(id)}?${new URLSearchParams(stage ? { stage } : {})}`;
  const lookup = useLookup(() => lookups.get<QueryDetail>(path), [path], {
    pollMs: ({ isOver }) => (isOver ? undefined : POLL_MS),
    keepsPrevious: true,
  });
  const { data } = lookup;
  const tools = data && (
    <>
      {data.mayCancel && <CancelButton queryId={id} onCanceled={lookup.refresh} />}
      {!data.isAbridged && (
        <Button icon="edit" onClick={() => edit(data)}>
          Open in the editor
        </Button>
      )}
    </>
  );
  return (
    <Page title={`Query ${id}`} tools={tools}>
      <Loaded lookup={lookup}>
        {(query) => (
          <>
            <Summary query={query} />
            {query.status === "failed" && (
              <Notice tone="bad">
                {query.errorName}: {query.errorMessage}
              </Notice>
            )}
            {query.isAbridged && <Notice>This query ran before a restart, and its text was not saved whole.</Notice>}
            {query.sql && (
              <Scroller label="The statement">
                <pre>{abridge(query.sql, MAX_SHOWN_SQL)}</pre>
              </Scroller>
            )}
            <Stages query={query} />
          </>
        )}
      </Loaded>
    </Page>
  );
}
