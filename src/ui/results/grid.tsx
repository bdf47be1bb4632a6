// biome-ignore-all lint/a11y: the grid has the focus and handles the keys, and a table cannot leave out unseen cells
import type { Signal } from "@preact/signals";
import type { JSX } from "preact";
import { useMemo, useRef, useState } from "preact/hooks";
import { type ClientColumn, cellsOf } from "../../client/client.ts";
import { formatCount } from "../../config/units.ts";
import { present } from "../../types/errors.ts";
import { Scroller } from "../components/page.tsx";
import { clamp, rowsInSight, useViewport } from "../components/use-viewport.ts";
import { type Cell, cellAfter, fits, type GridColumn, HEADER_HEIGHT, layOutGrid, ROW_HEIGHT } from "./grid-layout.ts";
import type { Sort } from "./sorting.ts";

/** A browser cannot scroll through a much taller box. */
const MAX_ROWS = 500_000;
const MAX_CELL_LENGTH = 200;
const MAX_DETAIL_LENGTH = 100_000;

interface GridProps {
  readonly columns: readonly ClientColumn[];
  readonly rows: readonly string[];
  readonly sort: Signal<Sort | undefined>;
  onCopy(cells: (string | null)[][]): void;
}

const px = (length: number): string => `${length}px`;
const idOf = ({ row, column }: Cell): string => `cell-${row}-${column}`;

/** Ascending, descending, and back to the order of the result. */
function nextSort(sort: Sort | undefined, column: number): Sort | undefined {
  if (sort?.column !== column) return { column, isDescending: false };
  return sort.isDescending ? undefined : { column, isDescending: true };
}

/** It draws only the cells in sight. A rectangle of them is selected, from the anchor to the active one. */
export function Grid({ columns, rows, sort, onCopy }: GridProps): JSX.Element {
  const box = useRef<HTMLDivElement>(null);
  const viewport = useViewport(box);
  const layout = useMemo(() => layOutGrid(columns, rows), [columns]);
  const [{ anchor, active }, select] = useState({ anchor: { row: -1, column: 0 }, active: { row: -1, column: 0 } });
  const count = Math.min(rows.length, MAX_ROWS);
  const top = Math.min(anchor.row, active.row);
  const bottom = Math.max(anchor.row, active.row);
  const first = Math.min(anchor.column, active.column);
  const last = Math.max(anchor.column, active.column);
  const shownRows = rowsInSight(viewport, ROW_HEIGHT, count);
  const shownColumns = layout.columns.filter(
    ({ index, left, width }) =>
      index === active.column || (left + width > viewport.left && left < viewport.left + 2 * viewport.width),
  );

  function moveTo(wanted: Cell, isExtending: boolean): void {
    const cell = { row: clamp(wanted.row, -1, count - 1), column: clamp(wanted.column, 0, columns.length - 1) };
    select({ anchor: isExtending ? anchor : cell, active: cell });
    const { left, width } = present(layout.columns[cell.column]);
    const y = cell.row * ROW_HEIGHT;
    box.current?.scrollTo({
      top: clamp(box.current.scrollTop, y + ROW_HEIGHT + HEADER_HEIGHT - viewport.height, y),
      left: Math.min(left - layout.gutter, Math.max(box.current.scrollLeft, left + width - viewport.width)),
    });
  }

  function sortBy(column: number): void {
    sort.value = nextSort(sort.value, column);
    moveTo({ row: -1, column }, false);
  }

  function copy(): void {
    const header = top < 0 ? [columns.map(({ name }) => name)] : [];
    const lines = [...header, ...rows.slice(Math.max(0, top), bottom + 1).map(cellsOf)];
    onCopy(lines.map((cells) => cells.slice(first, last + 1)));
  }

  function handleKey(event: KeyboardEvent): void {
    const target = cellAfter(event, active, Math.floor((viewport.height - HEADER_HEIGHT) / ROW_HEIGHT));
    const shortcut = (event.ctrlKey || event.metaKey) && event.key;
    if (target) moveTo(target, event.shiftKey);
    else if (shortcut === "c") copy();
    else if (shortcut === "a")
      select({ anchor: { row: rows.length - 1, column: columns.length - 1 }, active: { row: -1, column: 0 } });
    else if (active.row < 0 && (event.key === "Enter" || event.key === " ")) sortBy(active.column);
    else return;
    event.preventDefault();
  }

  const attributesOf = (row: number, { index, left, width, isNumeric }: GridColumn): JSX.IntrinsicElements["div"] => ({
    id: idOf({ row, column: index }),
    class: [isNumeric && "number", row === active.row && index === active.column && "active"].filter(Boolean).join(" "),
    style: { left: px(left), width: px(width) },
    "aria-colindex": index + 2,
  });

  const headerCell = (column: GridColumn): JSX.Element => {
    const direction = sort.value?.isDescending ? "descending" : "ascending";
    return (
      <div
        key={column.index}
        role="columnheader"
        {...attributesOf(-1, column)}
        aria-sort={sort.value?.column === column.index ? direction : undefined}
        title={`${column.name} ${column.type}`}
        onClick={() => sortBy(column.index)}
      >
        <strong class="clipped">{column.name}</strong>
        <small class="clipped">{column.type}</small>
      </div>
    );
  };

  const dataCell = (row: number, column: GridColumn, text: string | null | undefined): JSX.Element => {
    const cell = { row, column: column.index };
    return (
      <div
        key={column.index}
        role="gridcell"
        {...attributesOf(row, column)}
        aria-selected={top <= row && row <= bottom && first <= cell.column && cell.column <= last}
        onMouseDown={({ shiftKey }) => select({ anchor: shiftKey ? anchor : cell, active: cell })}
        onMouseEnter={({ buttons }) => buttons === 1 && select({ anchor, active: cell })}
      >
        {text?.slice(0, MAX_CELL_LENGTH).replace(/\r?\n/g, "↵") ?? <span class="null">NULL</span>}
      </div>
    );
  };

  const activeText = active.row < 0 ? null : cellsOf(present(rows[active.row]))[active.column];
  return (
    <>
      <div
        class="grid"
        role="grid"
        aria-label="Result"
        aria-multiselectable
        aria-rowcount={count + 1}
        aria-colcount={columns.length + 1}
        aria-activedescendant={active.row < 0 || shownRows.includes(active.row) ? idOf(active) : undefined}
        tabIndex={0}
        ref={box}
        onKeyDown={handleKey}
      >
        <div role="rowgroup" style={{ width: px(layout.width), height: px(HEADER_HEIGHT + count * ROW_HEIGHT) }}>
          <div role="row" class="grid-header" aria-rowindex={1} style={{ height: px(HEADER_HEIGHT) }}>
            <div role="columnheader" class="gutter" style={{ width: px(layout.gutter) }}>
              <span class="unseen">Row</span>
            </div>
            {shownColumns.map(headerCell)}
          </div>
          {shownRows.map((row) => {
            const cells = cellsOf(present(rows[row]));
            return (
              <div
                key={row}
                role="row"
                aria-rowindex={row + 2}
                style={{ top: px(HEADER_HEIGHT + row * ROW_HEIGHT), height: px(ROW_HEIGHT) }}
              >
                <div role="rowheader" class="gutter" style={{ width: px(layout.gutter) }}>
                  {row + 1}
                </div>
                {shownColumns.map((column) => dataCell(row, column, cells[column.index]))}
              </div>
            );
          })}
        </div>
      </div>
      {activeText && !fits(activeText, present(layout.columns[active.column])) && (
        <Scroller label="The whole value">
          <pre>{activeText.length > MAX_DETAIL_LENGTH ? `${activeText.slice(0, MAX_DETAIL_LENGTH)}…` : activeText}</pre>
        </Scroller>
      )}
      {count < rows.length && (
        <p class="footnote">The first {formatCount(count)} rows are shown. The download has all.</p>
      )}
    </>
  );
}
