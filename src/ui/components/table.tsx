import type { ComponentChildren, JSX } from "preact";
import { Scroller } from "./page.tsx";

export interface TableColumn<Row> {
  readonly title: ComponentChildren;
  /** `number` aligns to the right, and `statement` takes the spare width. */
  readonly class?: string;
  cell(row: Row): ComponentChildren;
}

interface TableProps<Row> {
  readonly label: string;
  readonly columns: readonly TableColumn<Row>[];
  readonly rows: readonly Row[];
  /** Keeps the focus with its row when rows come and go. */
  keyOf?(row: Row): string;
}

export const Table = <Row,>({ label, columns, rows, keyOf }: TableProps<Row>): JSX.Element => (
  <Scroller label={label}>
    <table>
      <thead>
        <tr>
          {columns.map((column, index) => (
            <th key={index} scope="col" class={column.class}>
              {column.title}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((row, position) => (
          <tr key={keyOf?.(row) ?? position}>
            {columns.map((column, index) => (
              <td key={index} class={column.class}>
                {column.cell(row)}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  </Scroller>
);
