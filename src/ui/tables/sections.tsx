import type { JSX } from "preact";
import { Button } from "../components/button.tsx";
import { Loaded } from "../components/notice.tsx";
import { openInEditor } from "../editor/open-in-editor.ts";
import { type Headings, LookupTable } from "./lookup-table.tsx";
import { sqlName, type TableName, useRows, WAREHOUSE } from "./table-lookups.tsx";

const PREVIEW_ROWS = 100;
const MAX_LISTED_ROWS = 10_000;

export interface DescribedTable extends TableName {
  readonly kind: "table" | "view" | "materialized view";
  readonly connector?: string;
}

interface SectionProps {
  readonly table: DescribedTable;
}

const HEADINGS: Headings = {
  snapshot_id: { title: "Version" },
  committed_at: { title: "Committed" },
  operation: { title: "Operation" },
  partition: { title: "Partition" },
  record_count: { title: "Rows", unit: "count" },
  deleted_record_count: { title: "Deleted rows", unit: "count" },
  file_count: { title: "Files", unit: "count" },
  total_size: { title: "Size", unit: "bytes" },
  name: { title: "Layout" },
  columns: { title: "Columns" },
  distribution: { title: "Distribution" },
  sort_key: { title: "Sort key" },
  rows: { title: "Rows", unit: "count" },
  bytes: { title: "Size", unit: "bytes" },
};

export const previewSql = (table: TableName, version?: string): string =>
  `SELECT * FROM ${sqlName(table)}${version ? ` FOR VERSION AS OF ${version}` : ""} LIMIT ${PREVIEW_ROWS}`;

export const Preview = ({ table }: SectionProps): JSX.Element => (
  <LookupTable label="Preview" sql={previewSql(table)} empty="It has no rows." />
);

export function Definition({ table }: SectionProps): JSX.Element {
  const lookup = useRows(`SHOW CREATE ${table.kind.toUpperCase()} ${sqlName(table)}`);
  return <Loaded lookup={lookup}>{([row = {}]) => <pre class="card">{Object.values(row)[0]}</pre>}</Loaded>;
}

export function Partitions({ table }: SectionProps): JSX.Element {
  // A warehouse table without partitions has one row without a name, and Iceberg's has no such column.
  const source = sqlName(table, "$partitions");
  const sql =
    table.catalog === WAREHOUSE
      ? `SELECT * FROM ${source} WHERE "partition" IS NOT NULL ORDER BY "partition"`
      : `SELECT * FROM ${source}`;
  return (
    <LookupTable
      label="Partitions"
      sql={`${sql} LIMIT ${MAX_LISTED_ROWS}`}
      empty="It has no partitions with rows."
      headings={HEADINGS}
    />
  );
}

export const Layouts = ({ table }: SectionProps): JSX.Element => (
  <LookupTable
    label="Layouts"
    sql={`SELECT * FROM ${sqlName(table, "$layouts")} ORDER BY name`}
    empty="It has no second layout. ALTER TABLE … ADD LAYOUT keeps its rows in another distribution or order too."
    headings={HEADINGS}
  />
);

export function History({ table }: SectionProps): JSX.Element {
  const { catalog, schema, kind } = table;
  const isStored = catalog === WAREHOUSE;
  const figures = isStored ? ", record_count, file_count, total_size" : "";
  const sql = `SELECT snapshot_id, committed_at, operation${figures}
    FROM ${sqlName(table, "$snapshots")} ORDER BY committed_at DESC, snapshot_id DESC LIMIT ${MAX_LISTED_ROWS}`;
  const offer = (title: string, version: string, statement: string): JSX.Element => (
    <Button
      class="small"
      aria-label={`${title} version ${version}`}
      onClick={() => openInEditor({ sql: statement, catalog, schema, name: `${title} ${table.name}` })}
    >
      {title}
    </Button>
  );
  const actions = (version: string, isLatest: boolean): JSX.Element => (
    <span class="spread">
      {offer("Query", version, previewSql(table, version))}
      {isStored &&
        kind === "table" &&
        !isLatest &&
        offer("Restore", version, `RESTORE TABLE ${sqlName(table)} TO VERSION AS OF ${version}`)}
    </span>
  );
  return (
    <>
      <LookupTable label="History" sql={sql} empty="It has no snapshots." headings={HEADINGS} actions={actions} />
      <p class="muted">A button opens its statement in the editor, and does not run it.</p>
    </>
  );
}
