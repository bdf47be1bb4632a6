import { LOOKUP_SOURCE } from "../../client/console-messages.ts";
import { formatBytes, formatDuration } from "../../config/units.ts";
import { quoteString } from "../../sql/quoting.ts";
import { button, type Child, fill, h } from "../dom.ts";
import { activityCheck, createLiveView, type ViewContext } from "../view.ts";
import { badge, heading, placeholder, table } from "../widgets.ts";

const MAX_LISTED = 200;
const TICK_MS = 500;

type QueryRow = Record<
  "query_id" | "state" | "user" | "text" | "created_ms" | "elapsed_ms" | "has_ended" | "exchanged_bytes" | "error_code",
  string
>;

const listSql = (search: string): string => `
  SELECT query_id, state, "user", substr(query, 1, 300) AS text, error_code, exchanged_bytes, "end" IS NOT NULL AS has_ended,
    to_unixtime(created) * 1000 AS created_ms,
    greatest(0, date_diff('millisecond', created, coalesce("end", now()))) AS elapsed_ms
  FROM system.runtime.queries
  WHERE source IS DISTINCT FROM ${quoteString(LOOKUP_SOURCE)}
    AND strpos(lower(concat_ws(' ', query_id, state, "user", query)), lower(${quoteString(search)})) > 0
  ORDER BY has_ended, created DESC, query_id DESC
  LIMIT ${MAX_LISTED}`;

function startTime(milliseconds: number): string {
  const time = new Date(milliseconds);
  return time.toDateString() === new Date().toDateString() ? time.toLocaleTimeString() : time.toLocaleString();
}

export function queriesView({ client, signal }: ViewContext): HTMLElement[] {
  const search = h("input", {
    type: "search",
    "aria-label": "Search the queries",
    placeholder: "Search",
    class: "end",
  });
  const isOwn = ({ user }: QueryRow): boolean => user === client.session.user;
  let clocks: (() => void)[] = [];

  function elapsed({ elapsed_ms, has_ended }: QueryRow): HTMLElement {
    const element = h("span", {}, formatDuration(Number(elapsed_ms)));
    const origin = Date.now() - Number(elapsed_ms);
    if (has_ended !== "true") clocks.push(() => fill(element, formatDuration(Date.now() - origin)));
    return element;
  }

  const statement = (query: QueryRow): Child =>
    isOwn(query) ? h("a", { id: query.query_id, href: `#/queries/${query.query_id}` }, query.text) : query.text;

  const cancel = (query: QueryRow): Child =>
    query.has_ended !== "true" &&
    isOwn(query) &&
    button("Cancel", () => client.cancel(query.query_id).then(list.refresh, list.refresh), {
      id: `cancel-${query.query_id}`,
      class: "small",
    });

  async function draw(): Promise<Child> {
    const queries: QueryRow[] = await client.lookUp(listSql(search.value.trim()), signal);
    clocks = [];
    if (queries.length === 0) return placeholder(search.value ? "No query matches." : "No query has run yet.");
    return [
      table<QueryRow>(
        "Queries",
        [
          {
            title: "State",
            cell: ({ state, error_code }) => badge(error_code === "USER_CANCELED" ? "canceled" : state),
          },
          { title: "Statement", class: "statement", cell: statement },
          { title: "User", cell: ({ user }) => user },
          { title: "Started", class: "number", cell: ({ created_ms }) => startTime(Number(created_ms)) },
          { title: "Time", class: "number", cell: elapsed },
          {
            title: "Exchanged",
            class: "number",
            cell: ({ exchanged_bytes }) => (exchanged_bytes === "" ? "–" : formatBytes(Number(exchanged_bytes))),
          },
          { title: h("span", { class: "unseen" }, "Actions"), cell: cancel },
        ],
        queries,
      ),
      queries.length === MAX_LISTED &&
        h("p", { class: "muted" }, `The latest ${MAX_LISTED} are shown. Search to find others.`),
    ];
  }

  const list = createLiveView(signal, draw, activityCheck(client));
  search.addEventListener("input", list.refresh);
  const timer = setInterval(() => {
    for (const tick of clocks) tick();
  }, TICK_MS);
  signal.addEventListener("abort", () => clearInterval(timer));
  return [heading("Queries", search, button("Refresh", list.refresh)), list.element];
}
