import { signal } from "@preact/signals";
import type { JSX } from "preact";
import { quoteIdentifier } from "../../sql/quoting.ts";
import { Button } from "../components/button.tsx";
import { refreshCatalogs } from "./listings.ts";
import { Tree } from "./tree.tsx";
import { type TreeRow, type TreeState, treeRows } from "./tree-rows.ts";

// These outlast a visit to a table's page.
const searchText = signal("");
const searchesAllColumns = signal(false);
const browsed = signal<TreeState["toggled"]>(new Map());
const searched = signal<TreeState["toggled"]>(new Map());

/** No more of the path than the draft's place leaves open. */
function nameToInsert({ kind, path }: TreeRow, { catalog, schema }: TreeState["place"]): string {
  const isNear = kind === "column" || (kind === "table" && path[0] === catalog && path[1] === schema);
  return (isNear ? path.slice(-1) : path).map(quoteIdentifier).join(".");
}

interface CatalogPanelProps {
  readonly place: TreeState["place"];
  onInsert(name: string): void;
}

export function CatalogPanel({ place, onInsert }: CatalogPanelProps): JSX.Element {
  const search = searchText.value.trim().toLowerCase();
  const toggled = search === "" ? browsed : searched;
  const rows = treeRows({ search, searchesAllColumns: searchesAllColumns.value, place, toggled: toggled.value });
  return (
    <aside class="catalogs" aria-label="Catalogs">
      <div class="line">
        <input
          type="search"
          aria-label="Search tables and columns"
          placeholder="Search tables and columns"
          value={searchText.value}
          onInput={({ currentTarget }) => {
            searchText.value = currentTarget.value;
            searched.value = new Map();
          }}
        />
        <Button kind="quiet" icon="refresh" label="Refresh the catalogs" onClick={refreshCatalogs} />
      </div>
      {search !== "" && (
        <label class="muted">
          <input
            type="checkbox"
            checked={searchesAllColumns.value}
            onChange={({ currentTarget }) => {
              searchesAllColumns.value = currentTarget.checked;
            }}
          />
          Columns of other catalogs too
        </label>
      )}
      {rows.length === 0 ? (
        <p class="muted" role="status">
          Nothing matches.
        </p>
      ) : (
        <Tree
          key={search}
          rows={rows}
          onToggle={({ key, isOpen }) => {
            toggled.value = new Map(toggled.value).set(key, !isOpen);
          }}
          onInsert={(row) => onInsert(nameToInsert(row, place))}
        />
      )}
    </aside>
  );
}
