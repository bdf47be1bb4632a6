import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { formatDuration, pluralize } from "../../config/units.ts";
import { Button } from "../components/button.tsx";
import { Notice } from "../components/notice.tsx";
import type { ScriptRunner } from "../editor/script-runner.ts";
import { hrefOf } from "../router.ts";
import { ResultRows } from "./result-rows.tsx";
import type { StatementResult } from "./statement-result.ts";

const TICK_MS = 100;

interface ResultProps {
  readonly result: StatementResult;
  readonly runner: ScriptRunner;
}

function Clock({ result }: Pick<ResultProps, "result">): JSX.Element {
  const [, setTicks] = useState(0);
  const isRunning = result.state.value === "running";
  useEffect(() => {
    const timer = isRunning ? setInterval(() => setTicks((ticks) => ticks + 1), TICK_MS) : undefined;
    return () => clearInterval(timer);
  }, [isRunning]);
  return <span class="muted number">{formatDuration(result.milliseconds)}</span>;
}

function outcomeOf({ state, page, rowCount, updateType, isPartial }: StatementResult): string {
  const { progress, updateCount } = page.value ?? {};
  switch (state.value) {
    case "running":
      return progress?.state === "QUEUED" ? "Queued" : progress?.state === "PLANNING" ? "Planning" : "Running";
    case "finished":
      if (updateType === undefined) return `${isPartial ? "Stopped after " : ""}${pluralize(rowCount, "row")}`;
      return updateCount === undefined ? updateType : `${updateType}: ${pluralize(updateCount, "row")}`;
    case "failed":
      return "Failed";
    case "canceled":
      return "Canceled";
    case "unknown":
      return "Outcome unknown";
  }
}

function workDone({ page, rowCount }: StatementResult): string {
  const { activity, completedSplits = 0, totalSplits = 0 } = page.value?.progress ?? {};
  const splits = totalSplits > 0 && `${completedSplits} of ${pluralize(totalSplits, "split")}`;
  return [activity, splits, rowCount > 0 && pluralize(rowCount, "row")].filter(Boolean).join(" · ");
}

function Summary({ result }: Pick<ResultProps, "result">): JSX.Element {
  const queryId = result.page.value?.queryId;
  return (
    <div class="toolbar">
      <strong role="status">{outcomeOf(result)}</strong>
      <Clock result={result} />
      {queryId && <a href={hrefOf(["queries", queryId])}>Stages</a>}
      {result.state.value === "running" && <span class="muted">{workDone(result)}</span>}
    </div>
  );
}

function Failure({ result, runner }: ResultProps): JSX.Element {
  const { number, statement, state } = result;
  const stop = runner.stop.value;
  const which = `Statement ${number}${statement.at ? `, on line ${statement.at.line},` : ""}`;
  // The second click of two would land on the button of the next statement that fails.
  const skip = ({ detail: clicks }: MouseEvent): void => {
    if (clicks < 2) runner.resume("next");
  };
  if (state.value === "unknown") {
    return (
      <Notice tone="warning">
        {which} may or may not have run: its answer was lost ({result.errorText}). It was not sent again. Look for it in{" "}
        <a href={hrefOf(["queries"])}>Queries</a> before you repeat a write.
      </Notice>
    );
  }
  return (
    <>
      {state.value === "canceled" ? (
        <Notice tone="neutral">{`${which} was canceled. ${result.errorText.replace(/^Query was canceled\.? ?/, "")}`}</Notice>
      ) : (
        <Notice tone="bad">
          <strong>{which} failed</strong>
          <pre>{result.errorText}</pre>
        </Notice>
      )}
      {stop?.result === result && (number > 1 || stop.rest) && (
        <div class="toolbar">
          <Button icon="play" onClick={() => runner.resume("failed")}>
            Go on from this statement
          </Button>
          {stop.rest && <Button onClick={skip}>Skip it and go on</Button>}
        </div>
      )}
    </>
  );
}

function Messages({ result, runner }: ResultProps): JSX.Element {
  const { state, page, error, isPartial, isTable, rows } = result;
  return (
    <div class="stack result-messages">
      {page.value?.notices?.map(({ severity, message }, index) => (
        <Notice key={index} tone={severity === "WARNING" ? "warning" : "neutral"}>
          {message}
        </Notice>
      ))}
      {isPartial && (
        <Notice tone="warning">The result is too large for a browser. skein -e writes one of any size.</Notice>
      )}
      {isTable && !rows && <Notice tone="neutral">These rows have made room for those of later statements.</Notice>}
      {state.value !== "running" && error !== undefined && <Failure result={result} runner={runner} />}
    </div>
  );
}

export function ResultPanel({ result, runner }: ResultProps): JSX.Element {
  return (
    <div class="result">
      {result.state.value === "running" && <div class="progress" role="progressbar" aria-label="Running" />}
      <Summary result={result} />
      <Messages result={result} runner={runner} />
      {result.isTable && result.rows && <ResultRows result={result} rows={result.rows} />}
    </div>
  );
}
