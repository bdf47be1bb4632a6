import type { JSX } from "preact";
import { isSkewed } from "../../advisor/skew.ts";
import { formatCount } from "../../config/units.ts";
import { Button } from "../components/button.tsx";
import { ErrorNotice, Loaded, Placeholder } from "../components/notice.tsx";
import { Page } from "../components/page.tsx";
import { Table, type TableColumn } from "../components/table.tsx";
import { openInEditor } from "../editor/open-in-editor.ts";
import { Skew, Sparks } from "../monitoring/bars.tsx";
import { UNKNOWN } from "../monitoring/formats.ts";
import { currentSearch, matchesSearch, Pager, pageOf, SearchBox } from "../monitoring/list-controls.tsx";
import { hrefOf, route, setParams } from "../router.ts";
import { keyOf, loadSpreads, type Spread } from "./spread.ts";
import { type TableName, useRows, useTableLookup, WAREHOUSE } from "./table-lookups.tsx";
import "./tables.css";

const TABLES_PER_PAGE = 50;
const TYPING_PAUSE_MS = 200;

const LIST_SQL = `
  SELECT table_catalog AS "catalog", table_schema AS "schema", table_name AS name, table_type AS type
  FROM warehouse.information_schema.tables
  WHERE table_schema NOT IN ('information_schema', 'pg_catalog', 'gp_toolkit')
  ORDER BY 2, 3`;

const EXAMPLE = "CREATE TABLE orders AS SELECT * FROM tpch.tiny.orders DISTRIBUTED BY (o_orderkey)";

interface ListedTable extends TableName {
  readonly type: string;
  readonly spread?: Spread;
}

const Evenness = ({ spread }: ListedTable): JSX.Element | undefined =>
  spread && !spread.isReplicated && spread.rowsPerWorker.length > 1 ? (
    <span class="spread">
      <Sparks rows={spread.rowsPerWorker} />
      <Skew rows={spread.rowsPerWorker} />
    </span>
  ) : undefined;

const COLUMNS: readonly TableColumn<ListedTable>[] = [
  {
    title: "Table",
    cell: ({ catalog, schema, name }) => (
      <a class="table-name" href={hrefOf(["tables", catalog, schema, name])}>
        <span class="muted">{schema}.</span>
        {name}
      </a>
    ),
  },
  { title: "Distribution", cell: ({ type, spread }) => (type === "VIEW" ? "View" : (spread?.distribution ?? UNKNOWN)) },
  { title: "Rows", class: "number", cell: ({ spread }) => spread && formatCount(spread.rows) },
  { title: "On the workers", cell: Evenness },
];

function TableList({ tables }: { tables: readonly ListedTable[] }): JSX.Element {
  const isSkewedOnly = route.value.params.skewed !== undefined;
  const named = tables.filter(({ schema, name }) => matchesSearch(`${schema}.${name}`));
  const wanted = isSkewedOnly ? "all" : pageOf(named, TABLES_PER_PAGE);
  const { data: spreads, error } = useTableLookup(
    (signal) => loadSpreads(wanted, signal),
    wanted === "all" ? [true] : wanted.map(keyOf),
    currentSearch() ? TYPING_PAUSE_MS : 0,
  );
  const found = named
    .map((table) => ({ ...table, spread: spreads?.get(keyOf(table)) }))
    .filter(({ spread }) => !isSkewedOnly || (spread && isSkewed(spread.rowsPerWorker)));
  const isCounting = isSkewedOnly && !spreads && error === undefined;
  return (
    <>
      {error !== undefined && <ErrorNotice error={error} />}
      {found.length === 0 ? (
        <Placeholder>{isCounting ? "Counting the rows of every table…" : "No table matches."}</Placeholder>
      ) : (
        <Table label="Tables" columns={COLUMNS} rows={pageOf(found, TABLES_PER_PAGE)} keyOf={keyOf} />
      )}
      <Pager total={found.length} size={TABLES_PER_PAGE} />
    </>
  );
}

const NoTables = (): JSX.Element => (
  <Placeholder>
    The warehouse has no tables that you can read.{" "}
    <Button onClick={() => openInEditor({ sql: EXAMPLE, catalog: WAREHOUSE, schema: "public" })}>
      Show me how to make one
    </Button>
  </Placeholder>
);

export function TablesView(): JSX.Element {
  const lookup = useRows<"catalog" | "schema" | "name" | "type">(LIST_SQL);
  const tools = (
    <>
      <label>
        <input
          type="checkbox"
          checked={route.value.params.skewed !== undefined}
          onChange={(event) => setParams({ skewed: event.currentTarget.checked ? "only" : undefined, page: undefined })}
        />
        Skewed only
      </label>
      <SearchBox label="Search the tables" />
    </>
  );
  return (
    <Page title="Tables" tools={tools}>
      <Loaded lookup={lookup}>{(tables) => (tables.length > 0 ? <TableList tables={tables} /> : <NoTables />)}</Loaded>
    </Page>
  );
}
