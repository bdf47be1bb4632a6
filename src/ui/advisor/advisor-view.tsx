import type { JSX } from "preact";
import { MAX_ADVISED_NODES } from "../../sql/limits.ts";
import { quoteIdentifier } from "../../sql/quoting.ts";
import { Button } from "../components/button.tsx";
import { ErrorNotice, Placeholder } from "../components/notice.tsx";
import { Page } from "../components/page.tsx";
import { useRows } from "../tables/table-lookups.tsx";
import { activity, advise, answer, cancelAdvice, changeForm, failure, form } from "./advisor-state.ts";
import { Report } from "./report.tsx";
import "./advisor.css";

const BUILT_IN = ["system", "information_schema", "pg_catalog", "gp_toolkit"];

interface ChoiceProps {
  readonly label: string;
  /** It lists the names in its first column. */
  readonly sql: string;
  readonly value: string;
  onChange(name: string): void;
}

function NameChoice({ label, sql, value, onChange }: ChoiceProps): JSX.Element {
  const { data = [], error } = useRows(sql);
  const names = data.map((row) => Object.values(row)[0] ?? "").filter((name) => !BUILT_IN.includes(name));
  return (
    <>
      <label>
        {label}
        <select required value={value} onChange={(event) => onChange(event.currentTarget.value)}>
          {[...new Set([value, ...names])].sort().map((name) => (
            <option key={name} value={name}>
              {name || "Choose…"}
            </option>
          ))}
        </select>
      </label>
      {error !== undefined && <ErrorNotice error={error} />}
    </>
  );
}

function AdvisorForm(): JSX.Element {
  const { catalog, schema, workload, workers } = form.value;
  const isRunning = activity.value !== undefined;
  const submit = (event: Event): void => {
    event.preventDefault();
    void advise();
  };
  return (
    <form class="stack advisor-form" onSubmit={submit}>
      <textarea
        rows={4}
        spellcheck={false}
        aria-label="Workload"
        placeholder="Paste a workload, or leave this empty to use the queries that have run"
        value={workload}
        onInput={(event) => changeForm({ workload: event.currentTarget.value })}
      />
      <div class="toolbar">
        <NameChoice
          label="Catalog"
          sql="SHOW CATALOGS"
          value={catalog}
          onChange={(name) => changeForm({ catalog: name, schema: "" })}
        />
        <NameChoice
          label="Schema"
          sql={`SHOW SCHEMAS FROM ${quoteIdentifier(catalog)}`}
          value={schema}
          onChange={(name) => changeForm({ schema: name })}
        />
        <label>
          Workers
          <input
            type="number"
            min={2}
            max={MAX_ADVISED_NODES}
            placeholder="auto"
            value={workers}
            onInput={(event) => changeForm({ workers: event.currentTarget.value })}
          />
        </label>
        <Button type="submit" kind="primary" aria-disabled={isRunning}>
          Advise
        </Button>
        <Button aria-disabled={!isRunning} onClick={cancelAdvice}>
          Cancel
        </Button>
        <span class="muted" role="status">
          {isRunning && `${activity.value}…`}
        </span>
      </div>
    </form>
  );
}

export const AdvisorView = (): JSX.Element => (
  <Page title="Advisor">
    <AdvisorForm />
    {failure.value !== undefined && <ErrorNotice error={failure.value} />}
    {answer.value ? (
      <Report answer={answer.value} />
    ) : (
      <Placeholder>The advisor proposes how to lay out a schema's tables, and changes nothing.</Placeholder>
    )}
  </Page>
);
