import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { Button } from "../components/button.tsx";
import { focusOnMount, revealOnMount } from "../components/focus.ts";
import type { Draft } from "./draft.ts";
import { addDraft, chooseDraft, currentDraft, deleteDraft, drafts } from "./drafts.ts";

function confirmDeletion(draft: Draft): void {
  const { name, editor, runner } = draft;
  const more = runner.hasOpenWork ? " Its running statement is cancelled, and its open transaction rolled back." : "";
  if ((editor.text.trim() === "" && more === "") || confirm(`Delete the draft “${name}”?${more}`)) deleteDraft(draft);
}

function NameField({ draft, onDone }: { draft: Draft; onDone(): void }): JSX.Element {
  return (
    <input
      aria-label="The draft's name"
      defaultValue={draft.name.value}
      maxLength={60}
      ref={focusOnMount}
      onBlur={({ currentTarget }) => {
        draft.name.value = currentTarget.value.trim() || draft.name.value;
        onDone();
      }}
      onKeyDown={(event) => {
        if (event.key === "Escape") event.currentTarget.value = "";
        else if (event.key !== "Enter") return;
        event.preventDefault();
        draft.editor.focus();
      }}
    />
  );
}

function DraftTab({ draft }: { draft: Draft }): JSX.Element {
  const [isRenaming, setRenaming] = useState(false);
  const isCurrent = draft === currentDraft.value;
  return (
    <li class="draft-tab" ref={isCurrent ? revealOnMount : undefined}>
      {isRenaming ? (
        <NameField draft={draft} onDone={() => setRenaming(false)} />
      ) : (
        <Button
          kind="quiet"
          aria-current={isCurrent}
          onClick={() => chooseDraft(draft)}
          onDblClick={() => setRenaming(true)}
        >
          {draft.runner.hasOpenWork && <span class="dot" data-tone="info" role="img" aria-label="In use:" />}
          <span class="clipped">{draft.name}</span>
        </Button>
      )}
      {isCurrent && (
        <>
          <Button kind="quiet" class="small" icon="edit" label="Rename the draft" onClick={() => setRenaming(true)} />
          <Button
            kind="quiet"
            class="small"
            icon="close"
            label="Delete the draft"
            onClick={() => confirmDeletion(draft)}
          />
        </>
      )}
    </li>
  );
}

export const DraftTabs = (): JSX.Element => (
  <>
    <ul class="strip" aria-label="Drafts">
      {drafts.value.map((draft) => (
        <DraftTab key={draft.id} draft={draft} />
      ))}
    </ul>
    <Button
      kind="quiet"
      icon="plus"
      label="New draft"
      onClick={() => addDraft({ ...currentDraft.value.place, sql: "" })}
    />
  </>
);
