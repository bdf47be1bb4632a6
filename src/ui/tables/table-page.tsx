/** The page of any catalog's table or view. Only the section that is open runs its lookups. */
import type { JSX } from "preact";
import { quoteIdentifier, quoteString } from "../../sql/quoting.ts";
import { Badge } from "../components/badge.tsx";
import { Button } from "../components/button.tsx";
import { Loaded } from "../components/notice.tsx";
import { Page } from "../components/page.tsx";
import { openInEditor } from "../editor/open-in-editor.ts";
import { route, setParams } from "../router.ts";
import { lookups } from "../user.ts";
import { Overview } from "./overview.tsx";
import { Definition, type DescribedTable, History, Layouts, Partitions, Preview, previewSql } from "./sections.tsx";
import { RefreshButton, type TableName, useTableLookup, WAREHOUSE } from "./table-lookups.tsx";
import "./tables.css";

interface Section {
  readonly title: string;
  readonly Content: (props: { table: DescribedTable }) => JSX.Element;
  appliesTo?(table: DescribedTable): boolean;
}

const isStored = ({ kind, catalog }: DescribedTable): boolean => kind !== "view" && catalog === WAREHOUSE;
const hasSnapshots = (table: DescribedTable): boolean =>
  isStored(table) || (table.kind === "table" && table.connector === "iceberg");

const OVERVIEW: Section = { title: "Overview", Content: Overview };

const SECTIONS: readonly Section[] = [
  OVERVIEW,
  { title: "Preview", Content: Preview },
  { title: "DDL", Content: Definition },
  { title: "Partitions", Content: Partitions, appliesTo: hasSnapshots },
  { title: "Layouts", Content: Layouts, appliesTo: isStored },
  { title: "History", Content: History, appliesTo: hasSnapshots },
];

async function describe(table: TableName, signal: AbortSignal): Promise<DescribedTable> {
  const [catalog, schema, name] = [table.catalog, table.schema, table.name].map(quoteString);
  const [listed] = await lookups.lookUp<"table_type">(
    `SELECT table_type FROM ${quoteIdentifier(table.catalog)}.information_schema.tables
    WHERE table_schema = ${schema} AND table_name = ${name}`,
    signal,
  );
  if (listed?.table_type === "VIEW") return { ...table, kind: "view" };
  // A user who may not read the system catalog gets the page of a plain table.
  const [details] = await lookups
    .lookUp<"connector_name" | "is_materialized">(
      `SELECT connector_name, EXISTS (
        SELECT 1 FROM system.metadata.materialized_views
        WHERE catalog_name = ${catalog} AND schema_name = ${schema} AND name = ${name}
      ) AS is_materialized
      FROM system.metadata.catalogs WHERE catalog_name = ${catalog}`,
      signal,
    )
    .catch(() => []);
  const kind = details?.is_materialized === "true" ? "materialized view" : "table";
  return { ...table, kind, connector: details?.connector_name };
}

function Sections({ table }: { table: DescribedTable }): JSX.Element {
  const sections = SECTIONS.filter(({ appliesTo }) => appliesTo?.(table) ?? true);
  const open = sections.find(({ title }) => title.toLowerCase() === route.value.params.section) ?? OVERVIEW;
  return (
    <>
      <div class="sections">
        {sections.map(({ title }) => (
          <button
            key={title}
            type="button"
            aria-pressed={title === open.title}
            onClick={() => setParams({ section: title.toLowerCase(), page: undefined })}
          >
            {title}
          </button>
        ))}
      </div>
      <open.Content table={table} />
    </>
  );
}

export function TablePage(table: TableName): JSX.Element {
  const { catalog, schema, name } = table;
  const lookup = useTableLookup((signal) => describe(table, signal), []);
  const title = (
    <>
      <span class="muted">
        {catalog}.{schema}.
      </span>
      {name} {lookup.data && lookup.data.kind !== "table" && <Badge>{lookup.data.kind}</Badge>}
    </>
  );
  const tools = (
    <>
      <Button icon="edit" onClick={() => openInEditor({ sql: previewSql(table), catalog, schema, name })}>
        Query it
      </Button>
      <RefreshButton />
    </>
  );
  return (
    <Page title={title} tools={tools}>
      <Loaded lookup={lookup}>{(described) => <Sections table={described} />}</Loaded>
    </Page>
  );
}
