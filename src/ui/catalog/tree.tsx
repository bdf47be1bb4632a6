import type { JSX } from "preact";
import { useRef, useState } from "preact/hooks";
import { present } from "../../types/errors.ts";
import { Button } from "../components/button.tsx";
import { Icon } from "../components/icon.tsx";
import { clamp, rowsInSight, useViewport } from "../components/use-viewport.ts";
import { hrefOf, navigate } from "../router.ts";
import type { TreeRow } from "./tree-rows.ts";

const ROW_HEIGHT = 26;
const INDENT = 14;

interface TreeProps {
  readonly rows: readonly TreeRow[];
  onToggle(row: TreeRow): void;
  onInsert(row: TreeRow): void;
}

function RowContent({ row, onInsert }: { row: TreeRow } & Pick<TreeProps, "onInsert">): JSX.Element {
  const { kind, path, detail, isOpen } = row;
  const name = path.at(-1);
  return (
    <>
      {isOpen !== undefined && <Icon name="chevron" />}
      {kind !== "column" && kind !== "note" && <Icon name={kind} />}
      <span class="clipped name" title={name}>
        {name}
      </span>{" "}
      {detail && <span class="clipped detail">{detail}</span>}
      {kind === "table" && (
        <span class="actions">
          <Button
            kind="quiet"
            class="small"
            icon="plus"
            label={`Insert ${name}`}
            tabIndex={-1}
            onClick={() => onInsert(row)}
          />
          <a href={hrefOf(["tables", ...path])} aria-label={`Open ${name}`} title={`Open ${name}`} tabIndex={-1}>
            <Icon name="open" />
          </a>
        </span>
      )}
    </>
  );
}

/** It draws only the rows in sight. The tree keeps the focus, and names its active row. */
export function Tree({ rows, onToggle, onInsert }: TreeProps): JSX.Element {
  const box = useRef<HTMLDivElement>(null);
  const viewport = useViewport(box);
  const [activeKey, setActiveKey] = useState<string>();
  const active = Math.max(
    0,
    rows.findIndex(({ key }) => key === activeKey),
  );
  const shown = rowsInSight(viewport, ROW_HEIGHT, rows.length);

  function moveTo(wanted: number): void {
    const index = clamp(wanted, 0, rows.length - 1);
    const top = index * ROW_HEIGHT;
    setActiveKey(rows[index]?.key);
    box.current?.scrollTo({ top: clamp(box.current.scrollTop, top + ROW_HEIGHT - viewport.height, top) });
  }

  function press(row: TreeRow): void {
    setActiveKey(row.key);
    if (row.isOpen !== undefined) onToggle(row);
    else if (row.kind === "column") onInsert(row);
  }

  function handleKey(event: KeyboardEvent): void {
    const row = rows[active];
    if (!row) return;
    const page = Math.floor(viewport.height / ROW_HEIGHT);
    const parent = (): number =>
      rows.findLastIndex(({ path }, index) => index < active && path.length < row.path.length);
    const actions: Record<string, () => void> = {
      ArrowDown: () => moveTo(active + 1),
      ArrowUp: () => moveTo(active - 1),
      PageDown: () => moveTo(active + page),
      PageUp: () => moveTo(active - page),
      Home: () => moveTo(0),
      End: () => moveTo(rows.length),
      ArrowRight: () => (row.isOpen === false ? onToggle(row) : moveTo(active + 1)),
      ArrowLeft: () => (row.isOpen ? onToggle(row) : moveTo(parent())),
      Enter: () => (row.kind === "table" ? navigate(["tables", ...row.path]) : press(row)),
      " ": () => row.kind !== "note" && onInsert(row),
    };
    if (actions[event.key]) event.preventDefault();
    actions[event.key]?.();
  }

  return (
    <div
      class="tree"
      role="tree"
      aria-label="Catalogs"
      aria-activedescendant={shown.includes(active) ? `tree-row-${active}` : undefined}
      tabIndex={0}
      ref={box}
      onKeyDown={handleKey}
    >
      <div style={{ height: `${rows.length * ROW_HEIGHT}px` }} />
      {shown.map((index) => {
        const row = present(rows[index]);
        return (
          // biome-ignore lint/a11y: the tree has the focus, and handles the keys
          <div
            key={row.key}
            id={`tree-row-${index}`}
            role="treeitem"
            class={`tree-${row.kind}`}
            aria-label={[row.path.at(-1), row.detail].join(" ").trim()}
            aria-level={row.path.length}
            aria-expanded={row.isOpen}
            aria-selected={index === active}
            style={{
              top: `${index * ROW_HEIGHT}px`,
              height: `${ROW_HEIGHT}px`,
              paddingLeft: `${row.path.length * INDENT - 8}px`,
            }}
            onClick={({ target }) => target instanceof Element && !target.closest(".actions") && press(row)}
          >
            <RowContent row={row} onInsert={onInsert} />
          </div>
        );
      })}
    </div>
  );
}
