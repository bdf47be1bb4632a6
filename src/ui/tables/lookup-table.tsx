import type { ComponentChildren, JSX } from "preact";
import { type ClientColumn, cellsOf, fetchAll } from "../../client/client.ts";
import { formatBytes, formatCount } from "../../config/units.ts";
import { Loaded, Placeholder } from "../components/notice.tsx";
import { Table, type TableColumn } from "../components/table.tsx";
import { abridge } from "../monitoring/formats.ts";
import { Pager, pageOf } from "../monitoring/list-controls.tsx";
import { lookups } from "../user.ts";
import { useTableLookup } from "./table-lookups.tsx";

const MAX_ROWS_PER_PAGE = 100;
const MAX_CELLS_PER_PAGE = 5000;
const MAX_CELL_CHARACTERS = 200;

type Row = readonly (string | null)[];

/** How a column of a table such as `$snapshots` is shown. Any other is shown as data. */
export type Headings = Readonly<Record<string, { readonly title: string; readonly unit?: "count" | "bytes" }>>;

const FORMATS = { count: formatCount, bytes: formatBytes };

const isNumeric = (type: string): boolean => /^(tinyint|smallint|integer|bigint|real|double|decimal)\b/.test(type);

function toColumn({ name, type }: ClientColumn, index: number, headings: Headings): TableColumn<Row> {
  const heading = Object.hasOwn(headings, name) ? headings[name] : undefined;
  return {
    title: heading?.title ?? name,
    class: [heading?.unit || (!heading && isNumeric(type)) ? "number" : "", heading ? "" : "value"].join(" "),
    cell(row) {
      const value = row[index] ?? null;
      if (value === null) return <span class="null">NULL</span>;
      return heading?.unit ? FORMATS[heading.unit](Number(value)) : abridge(value, MAX_CELL_CHARACTERS);
    },
  };
}

interface LookupTableProps {
  readonly label: string;
  readonly sql: string;
  /** Shown if there are no rows. */
  readonly empty: string;
  readonly headings?: Headings;
  /** Gets a row's first value, and whether that is the first row. */
  actions?(key: string, isFirst: boolean): ComponentChildren;
}

/** A statement's result, whatever its columns. */
export function LookupTable({ label, sql, empty, headings = {}, actions }: LookupTableProps): JSX.Element {
  const lookup = useTableLookup(
    async (signal) => {
      const { columns, rows } = await fetchAll(lookups, sql, { signal });
      return { columns, rows: rows.map(cellsOf) };
    },
    [sql],
  );
  return (
    <Loaded lookup={lookup}>
      {({ columns, rows }) => {
        if (rows.length === 0) return <Placeholder>{empty}</Placeholder>;
        const size = Math.min(MAX_ROWS_PER_PAGE, Math.ceil(MAX_CELLS_PER_PAGE / columns.length));
        const shown = columns.map((column, index) => toColumn(column, index, headings));
        if (actions)
          shown.push({
            title: <span class="unseen">Actions</span>,
            cell: (row) => actions(row[0] ?? "", row === rows[0]),
          });
        return (
          <>
            <Table label={label} columns={shown} rows={pageOf(rows, size)} />
            <Pager total={rows.length} size={size} />
          </>
        );
      }}
    </Loaded>
  );
}
