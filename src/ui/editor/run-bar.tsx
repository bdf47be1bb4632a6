import type { JSX } from "preact";
import type { Dialect } from "../../types/dialect.ts";
import { type Listing, listCatalogs, listSchemas } from "../catalog/listings.ts";
import { Button } from "../components/button.tsx";
import { Select } from "../components/select.tsx";
import type { Draft, Place } from "./draft.ts";

const DIALECTS: readonly [Dialect, string][] = [
  ["trino", "Trino"],
  ["postgresql", "PostgreSQL"],
];

/** The current name is among them even if it is not listed, so the choice never shows another. */
function choices({ rows }: Listing<{ name: string }>, current: string): [string, string][] {
  const names = rows.value?.map(({ name }) => name) ?? [];
  return (names.includes(current) ? names : [current, ...names]).map((name) => [name, name || "(none)"]);
}

function PlaceChoice({ draft }: { draft: Draft }): JSX.Element {
  const { catalog, schema = "", dialect } = draft.place;
  const disabled = draft.runner.isRunning.value;
  const change = (changes: Place): void => {
    draft.place = { ...draft.place, ...changes };
  };
  return (
    <div class="place">
      <Select
        label="Catalog"
        value={catalog}
        options={choices(listCatalogs(), catalog)}
        disabled={disabled}
        onChange={(name) => change({ catalog: name, schema: undefined })}
      />
      <Select
        label="Schema"
        value={schema}
        options={choices(listSchemas(catalog), schema)}
        disabled={disabled}
        onChange={(name) => change({ schema: name })}
      />
      <Select
        label="Dialect"
        value={dialect}
        options={DIALECTS}
        disabled={disabled}
        onChange={(name) => change({ dialect: name })}
      />
    </div>
  );
}

/** The buttons stay where they are, and keep the focus, whether or not they can be used. */
export function RunBar({ draft }: { draft: Draft }): JSX.Element {
  const { editor, runner } = draft;
  const isRunning = runner.isRunning.value;
  return (
    <div class="toolbar run-bar">
      <Button kind="primary" icon="play" title="Ctrl-Enter" aria-disabled={isRunning} onClick={() => runner.runAll()}>
        {editor.hasSelection ? "Run selection" : "Run"}
      </Button>
      <Button title="Ctrl-Shift-Enter" aria-disabled={isRunning} onClick={() => runner.runAtCursor()}>
        Run statement
      </Button>
      <Button icon="stop" title="Esc" aria-disabled={!isRunning} onClick={() => runner.cancel()}>
        Cancel
      </Button>
      <PlaceChoice draft={draft} />
    </div>
  );
}
