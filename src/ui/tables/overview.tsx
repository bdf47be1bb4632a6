import type { JSX } from "preact";
import { formatPercent } from "../../advisor/figures.ts";
import { formatBytes, formatCount } from "../../config/units.ts";
import { ErrorNotice, Loaded } from "../components/notice.tsx";
import { Figures } from "../components/page.tsx";
import { Table, type TableColumn } from "../components/table.tsx";
import { Skew, WorkerBars } from "../monitoring/bars.tsx";
import { abridge, UNKNOWN } from "../monitoring/formats.ts";
import type { DescribedTable } from "./sections.tsx";
import { keyOf, loadSpreads, type Spread } from "./spread.ts";
import { sqlName, useRows, useTableLookup, WAREHOUSE } from "./table-lookups.tsx";

const MAX_WORKER_BARS = 24;
const MAX_BOUND_CHARACTERS = 30;

type Description = "Column" | "Type" | "Comment";
type Statistic =
  "column_name" | "data_size" | "distinct_values_count" | "nulls_fraction" | "row_count" | "low_value" | "high_value";
type Column = Record<Description, string> & Partial<Record<Statistic, string>>;

const formatKnown = (text: string | undefined, format: (value: number) => string): string =>
  text ? format(Number(text)) : UNKNOWN;

const formatBound = (text: string | undefined): string => (text ? abridge(text, MAX_BOUND_CHARACTERS) : UNKNOWN);

const ColumnName = (column: Column): JSX.Element => (
  <>
    <strong>{column.Column}</strong>
    {column.Comment && <small class="detail">{column.Comment}</small>}
  </>
);

const COLUMNS: readonly TableColumn<Column>[] = [
  { title: "Column", cell: ColumnName },
  { title: "Type", class: "muted", cell: ({ Type }) => Type },
  { title: "Distinct", class: "number", cell: (column) => formatKnown(column.distinct_values_count, formatCount) },
  { title: "NULL", class: "number", cell: (column) => formatKnown(column.nulls_fraction, formatPercent) },
  { title: "Lowest", class: "number", cell: (column) => formatBound(column.low_value) },
  { title: "Highest", class: "number", cell: (column) => formatBound(column.high_value) },
  { title: "Size", class: "number", cell: (column) => formatKnown(column.data_size, formatBytes) },
];

const RowsOnWorkers = ({ spread: { isReplicated, rowsPerWorker } }: { spread: Spread }): JSX.Element => (
  <section class="card" aria-label="Rows on each worker">
    <div class="line">
      <h2>Rows on each worker</h2>
      {!isReplicated && rowsPerWorker.length > 1 && <Skew rows={rowsPerWorker} />}
    </div>
    <WorkerBars rows={rowsPerWorker} limit={MAX_WORKER_BARS} />
  </section>
);

export function Overview({ table }: { table: DescribedTable }): JSX.Element {
  const description = useRows<Description>(`DESCRIBE ${sqlName(table)}`);
  const statistics = useRows<Statistic>(`SHOW STATS FOR ${sqlName(table)}`);
  const spreads = useTableLookup((signal) => loadSpreads(table.catalog === WAREHOUSE ? [table] : [], signal), []);
  const spread = spreads.data?.get(keyOf(table));
  // The row without a name is that of the whole table.
  const byName = new Map(statistics.data?.map((row) => [row.column_name, row]));
  const error = statistics.error ?? spreads.error;
  return (
    <Loaded lookup={description}>
      {(columns) => (
        <>
          {error !== undefined && description.error === undefined && <ErrorNotice error={error} />}
          <Figures
            entries={{
              ...(spread
                ? { Rows: formatCount(spread.rows), Distribution: spread.distribution }
                : { "Estimated rows": formatKnown(byName.get("")?.row_count, formatCount) }),
              Columns: formatCount(columns.length),
            }}
          />
          <div class={spread && "beside"}>
            <Table
              label="Columns"
              columns={COLUMNS}
              rows={columns.map((column): Column => ({ ...column, ...byName.get(column.Column) }))}
            />
            {spread && <RowsOnWorkers spread={spread} />}
          </div>
          <p class="muted">Column statistics are the optimizer's estimates.</p>
        </>
      )}
    </Loaded>
  );
}
