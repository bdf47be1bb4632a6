import { signal } from "@preact/signals";
import type { JSX } from "preact";
import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import { CatalogPanel } from "../catalog/catalog-panel.tsx";
import { refreshCatalogs } from "../catalog/listings.ts";
import { Button } from "../components/button.tsx";
import { Results } from "../results/results.tsx";
import type { Draft } from "./draft.ts";
import { DraftNotices } from "./draft-notices.tsx";
import { DraftTabs } from "./draft-tabs.tsx";
import { currentDraft } from "./drafts.ts";
import { RunBar } from "./run-bar.tsx";

const isNarrow = (): boolean => matchMedia("(max-width: 800px)").matches;
const showsCatalogs = signal(!isNarrow());

function handleShortcut(event: KeyboardEvent): void {
  const { editor, runner } = currentDraft.value;
  if (event.key === "Escape" && !editor.isCompleting) runner.cancel();
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  event.stopPropagation();
  if (event.repeat) return;
  if (event.shiftKey) runner.runAtCursor();
  else runner.runAll();
}

function Code({ draft: { editor } }: { draft: Draft }): JSX.Element {
  const host = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const unmount = host.current ? editor.mount(host.current) : undefined;
    editor.focus();
    return unmount;
  }, [editor]);
  return <div class="code" ref={host} />;
}

export function EditorPage(): JSX.Element {
  const draft = currentDraft.value;
  useLayoutEffect(() => {
    // They work wherever the focus is, as after a click on Run.
    addEventListener("keydown", handleShortcut, true);
    return () => removeEventListener("keydown", handleShortcut, true);
  }, []);
  // The next visit shows what others have changed meanwhile.
  useEffect(() => refreshCatalogs, []);

  function insert(name: string): void {
    draft.editor.insert(name);
    if (isNarrow()) showsCatalogs.value = false;
  }

  return (
    <div class="workbench">
      <h1 class="unseen">Editor</h1>
      {showsCatalogs.value && <CatalogPanel place={draft.place} onInsert={insert} />}
      <div class="draft-bar">
        <Button
          kind="quiet"
          icon="sidebar"
          label="Show the catalogs"
          aria-pressed={showsCatalogs.value}
          onClick={() => {
            showsCatalogs.value = !showsCatalogs.value;
          }}
        />
        <DraftTabs />
      </div>
      <div class="draft">
        <RunBar draft={draft} />
        <Code draft={draft} />
        <DraftNotices draft={draft} />
        <Results key={draft.id} runner={draft.runner} />
      </div>
    </div>
  );
}
