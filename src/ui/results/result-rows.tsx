import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import { cellsOf } from "../../client/client.ts";
import { pluralize } from "../../config/units.ts";
import { Button } from "../components/button.tsx";
import { Scroller } from "../components/page.tsx";
import { Chart } from "./chart.tsx";
import { csvLines, tabSeparated } from "./csv.ts";
import { Grid } from "./grid.tsx";
import { sortRows } from "./sorting.ts";
import type { StatementResult } from "./statement-result.ts";

const DISPLAYS = [
  { display: "table", icon: "table", label: "Table" },
  { display: "bar", icon: "bars", label: "Bar chart" },
  { display: "line", icon: "line", label: "Line chart" },
] as const;

function download(name: string, lines: string[]): void {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob(lines, { type: "text/csv" }));
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

/** A lone value of several lines, such as a plan. */
function documentIn(rows: readonly string[]): string | undefined {
  const cells = rows.length === 1 ? rows.flatMap(cellsOf) : [];
  return cells.length === 1 && cells[0]?.includes("\n") ? cells[0] : undefined;
}

/** The tools and the body of a result that has rows. All of them follow the grid's order. */
export function ResultRows({
  result,
  rows: unsorted,
}: {
  result: StatementResult;
  rows: readonly string[];
}): JSX.Element {
  const { columns, sort, display, isPartial, page } = result;
  const rows = useMemo(() => sortRows(unsorted, columns, sort.value), [unsorted, sort.value]);
  const text = documentIn(rows);
  const [copyStatus, setCopyStatus] = useState("");

  function copy(cells: readonly (readonly (string | null)[])[]): void {
    navigator.clipboard.writeText(tabSeparated(cells)).then(
      () => setCopyStatus(`Copied ${pluralize(cells.length, "line")}`),
      () => setCopyStatus("The browser did not allow the copy"),
    );
  }
  const copyAll = (): void =>
    copy(text === undefined ? [columns.map(({ name }) => name), ...rows.map(cellsOf)] : [[text]]);
  const save = (): void =>
    download(`${page.value?.queryId}${isPartial ? "-partial" : ""}.csv`, csvLines(columns, rows));

  function body(): JSX.Element {
    if (display.value !== "table") return <Chart kind={display.value} columns={columns} rows={rows} />;
    if (text === undefined) return <Grid columns={columns} rows={rows} sort={sort} onCopy={copy} />;
    return (
      <Scroller label="Result">
        <pre>{text}</pre>
      </Scroller>
    );
  }

  return (
    <>
      <div class="toolbar result-tools">
        <span class="muted" role="status">
          {copyStatus}
        </span>
        {DISPLAYS.map(({ display: each, icon, label }) => (
          <Button
            key={each}
            kind="quiet"
            icon={icon}
            label={label}
            aria-pressed={each === display.value}
            onClick={() => {
              display.value = each;
            }}
          />
        ))}
        <Button kind="quiet" icon="copy" label="Copy all rows" onClick={copyAll} />
        <Button kind="quiet" icon="download" aria-label="Download CSV" onClick={save}>
          CSV
        </Button>
      </div>
      <div class="result-body">{body()}</div>
    </>
  );
}
