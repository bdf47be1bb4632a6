import type { JSX } from "preact";
import type { Tone } from "../components/badge.tsx";
import { Button } from "../components/button.tsx";
import { revealOnMount } from "../components/focus.ts";
import type { ScriptRunner } from "../editor/script-runner.ts";
import { ResultPanel } from "./result-panel.tsx";
import type { ResultState, StatementResult } from "./statement-result.ts";

const LABEL_LENGTH = 200;

const TONES: Readonly<Record<ResultState, Tone>> = {
  running: "info",
  finished: "good",
  failed: "bad",
  canceled: "neutral",
  unknown: "warning",
};

interface TabProps {
  readonly result: StatementResult;
  readonly isCurrent: boolean;
  readonly runner: ScriptRunner;
}

function ResultTab({ result, isCurrent, runner }: TabProps): JSX.Element {
  const { number, statement, state } = result;
  const label = statement.text.slice(0, LABEL_LENGTH).replace(/\s+/g, " ");
  const choose = (): void => {
    runner.chosen.value = result;
  };
  return (
    <li ref={isCurrent ? revealOnMount : undefined}>
      <Button kind="quiet" title={label} aria-current={isCurrent} onClick={choose}>
        <span class="dot" data-tone={TONES[state.value]} role="img" aria-label={state.value} />
        <strong>{number}</strong> <span class="clipped">{label}</span>
      </Button>
    </li>
  );
}

/** Unless the user has picked one: the statement that is running or has failed, or else the last that gave rows. */
function resultToShow({ results, chosen }: ScriptRunner): StatementResult | undefined {
  const last = results.value.at(-1);
  const isOfInterest = last?.state.value !== "finished" || !last.statement.at;
  return chosen.value ?? (isOfInterest ? last : (results.value.findLast(({ isTable }) => isTable) ?? last));
}

const Shortcuts = (): JSX.Element => (
  <dl class="shortcuts">
    {[
      ["Run the selection, or everything", "Ctrl Enter"],
      ["Run the statement at the cursor", "Ctrl Shift Enter"],
      ["Complete a name", "Ctrl Space"],
      ["Cancel", "Esc"],
    ].map(([action, keys]) => (
      <div key={action} class="line">
        <dt>{action}</dt>
        <dd>
          <kbd>{keys}</kbd>
        </dd>
      </div>
    ))}
  </dl>
);

export function Results({ runner }: { runner: ScriptRunner }): JSX.Element {
  const shown = resultToShow(runner);
  return (
    <section class="results" aria-label="Results" aria-busy={runner.isRunning.value}>
      {shown ? (
        <>
          <ol class="strip" aria-label="Statements">
            {runner.results.value.map((result) => (
              <ResultTab key={result.number} result={result} isCurrent={result === shown} runner={runner} />
            ))}
          </ol>
          <ResultPanel key={shown} result={shown} runner={runner} />
        </>
      ) : (
        <Shortcuts />
      )}
    </section>
  );
}
