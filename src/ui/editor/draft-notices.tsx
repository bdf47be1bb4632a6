import type { JSX } from "preact";
import { Button } from "../components/button.tsx";
import { Notice } from "../components/notice.tsx";
import type { Draft } from "./draft.ts";
import { interruptions } from "./leaving.ts";
import type { ScriptRunner } from "./script-runner.ts";

function TransactionNotice({ runner }: { runner: ScriptRunner }): JSX.Element {
  const fault = runner.transactionFault.value;
  const button = (label: string, statement: "COMMIT" | "ROLLBACK"): JSX.Element => (
    <Button class="small" aria-disabled={runner.isRunning.value} onClick={() => runner.endTransaction(statement)}>
      {label}
    </Button>
  );
  return (
    <Notice tone={fault ? "warning" : "info"}>
      <span>{fault ? `${fault.reason}.` : "A transaction is open. Others see its changes once it is committed."}</span>
      {!fault && button("Commit", "COMMIT")}
      {button("Roll back", "ROLLBACK")}
    </Notice>
  );
}

function dismissInterruptions(): void {
  interruptions.value = [];
}

export const DraftNotices = ({ draft: { runner, isSaved } }: { draft: Draft }): JSX.Element => (
  <div class="draft-notices">
    {interruptions.value.length > 0 && (
      <Notice tone="warning">
        <span>{interruptions.value.join("\n")}</span>
        <Button class="small" onClick={dismissInterruptions}>
          Dismiss
        </Button>
      </Notice>
    )}
    {!isSaved.value && <Notice tone="warning">This draft is not saved: the browser's storage is full.</Notice>}
    {runner.isInTransaction && <TransactionNotice runner={runner} />}
    {runner.hint.value !== "" && <Notice tone="neutral">{runner.hint}</Notice>}
  </div>
);
