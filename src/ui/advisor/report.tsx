import type { JSX } from "preact";
import { type Advice, isMostlySkipped, type QueryAdvice } from "../../advisor/answer/advice.ts";
import { formatBytes, formatCount, pluralize } from "../../config/units.ts";
import { Button } from "../components/button.tsx";
import { Notice, Placeholder } from "../components/notice.tsx";
import { Scroller } from "../components/page.tsx";
import { Table, type TableColumn } from "../components/table.tsx";
import { openInEditor } from "../editor/open-in-editor.ts";
import { Bars } from "../monitoring/bars.tsx";
import { abridge } from "../monitoring/formats.ts";
import { Pager, pageOf } from "../monitoring/list-controls.tsx";
import type { Answer } from "./advisor-state.ts";
import { isChanged, scriptOf } from "./changes.ts";
import { TableCard } from "./table-card.tsx";

const TABLES_PER_PAGE = 20;
const MAX_STATEMENTS = 50;
const MAX_SKIPPED = 20;
const MAX_STATEMENT_CHARACTERS = 300;

const Comparison = ({ title, before, after }: { title: string; before: number; after: number }): JSX.Element => (
  <section class="card" aria-label={title}>
    <h3>{title}</h3>
    <Bars
      bars={[
        { label: "Now", value: before, text: formatBytes(before), tone: "neutral" },
        { label: "Advised", value: after, text: formatBytes(after), tone: after > before ? "warning" : "good" },
      ]}
    />
  </section>
);

function Skipped({ advice }: { advice: Advice }): JSX.Element {
  const { skipped } = advice;
  return (
    <Notice tone={isMostlySkipped(advice) ? "bad" : "warning"}>
      <strong>
        The advice leaves out {pluralize(skipped.length, "skipped statement")}.
        {isMostlySkipped(advice) && " That is most of the workload, so do not act on it."}
      </strong>
      <ul class="reasons">
        {skipped.slice(0, MAX_SKIPPED).map(({ line, reason }, index) => (
          <li key={index}>{line === null ? reason : `Line ${line}: ${reason}`}</li>
        ))}
        {skipped.length > MAX_SKIPPED && <li>and {formatCount(skipped.length - MAX_SKIPPED)} more</li>}
      </ul>
    </Notice>
  );
}

function Script({ answer: { form, advice } }: { answer: Answer }): JSX.Element {
  if (advice.statements.length === 0) return <Placeholder>Keep every table as it is.</Placeholder>;
  const { catalog, schema } = form;
  const edit = (): void => openInEditor({ sql: scriptOf(advice, true), catalog, schema, name: "Advice" });
  return (
    <div class="stack advice-script">
      <Scroller label="The changes">
        <pre>{scriptOf(advice)}</pre>
      </Scroller>
      {!isMostlySkipped(advice) && (
        <Button icon="edit" onClick={edit}>
          Open the changes in the editor
        </Button>
      )}
    </div>
  );
}

const formatChange = (before: number, after: number): string =>
  before === after ? formatBytes(before) : `${formatBytes(before)} → ${formatBytes(after)}`;

const STATEMENT_COLUMNS: readonly TableColumn<QueryAdvice>[] = [
  { title: "Statement", class: "statement", cell: ({ sql }) => abridge(sql, MAX_STATEMENT_CHARACTERS) },
  { title: "Runs", class: "number", cell: ({ weight }) => formatCount(weight) },
  { title: "Exchanged", class: "number", cell: (query) => formatChange(query.bytesBefore, query.bytesAfter) },
  { title: "Read", class: "number", cell: (query) => formatChange(query.bytesReadBefore, query.bytesReadAfter) },
];

function Statements({ queries }: Pick<Advice, "queries">): JSX.Element {
  const loadOf = ({ weight, bytesBefore, bytesReadBefore }: QueryAdvice): number =>
    weight * (bytesBefore + bytesReadBefore);
  const heaviest = queries.toSorted((a, b) => loadOf(b) - loadOf(a)).slice(0, MAX_STATEMENTS);
  return (
    <>
      <h2>
        Predicted bytes for one run{heaviest.length < queries.length && ` of the ${MAX_STATEMENTS} heaviest statements`}
      </h2>
      <Table label="Predicted bytes" columns={STATEMENT_COLUMNS} rows={heaviest} />
    </>
  );
}

export function Report({ answer }: { answer: Answer }): JSX.Element {
  const { form, advice } = answer;
  const { skipped, notes, queries } = advice;
  const tables = advice.tables.toSorted((a, b) => Number(isChanged(b)) - Number(isChanged(a)));
  return (
    <>
      <h2>
        Advice for {form.catalog}.{form.schema} on {pluralize(advice.nodes, "worker")}
      </h2>
      {skipped.length > 0 && <Skipped advice={advice} />}
      {queries.length > 0 && (
        <div class="designs">
          <Comparison title="Exchanged between workers" before={advice.bytesBefore} after={advice.bytesAfter} />
          {advice.bytesReadBefore > 0 && (
            <Comparison title="Read from tables" before={advice.bytesReadBefore} after={advice.bytesReadAfter} />
          )}
        </div>
      )}
      <div class="muted">
        {notes.map((note) => (
          <p key={note}>{note}</p>
        ))}
      </div>
      <div class="beside">
        <div class="stack">
          {pageOf(tables, TABLES_PER_PAGE).map((table) => (
            <TableCard key={table.table} table={table} />
          ))}
          <Pager total={tables.length} size={TABLES_PER_PAGE} />
        </div>
        <Script answer={answer} />
      </div>
      {queries.length > 0 && <Statements queries={queries} />}
    </>
  );
}
