import { PRODUCT_VERSION } from "../../config/version.ts";
import type { Session } from "../../coordinator/session.ts";
import type { Client, ResultPage } from "../client/client.ts";
import { type Input, InputBuffer } from "../input.ts";
import { interruptible } from "../interrupts.ts";
import type { OutputFormat } from "../output/formats.ts";
import { printResult } from "../output/result.ts";
import type { Sink } from "../output/sink.ts";
import { visibleLines, widthOf } from "../output/terminal-text.ts";
import { type Outcome, runInputs } from "../script.ts";
import { Completion } from "./completion.ts";
import { History, oneLine } from "./history.ts";
import { LineEditor } from "./line-editor.ts";
import { pagedOutput } from "./pager.ts";
import { ProgressLine } from "./progress-line.ts";

/** Words that people try when they open a shell for the first time. */
const BARE_COMMANDS: ReadonlyMap<string, string> = new Map([
  ["help", "\\?"],
  ["exit", "\\q"],
  ["quit", "\\q"],
]);

function promptFor({ catalog, schema, transactionId }: Session, continued: boolean): string {
  const place = visibleLines(schema === undefined ? catalog : `${catalog}.${schema}`).join(" ");
  const prompt = `${place}${transactionId === undefined ? "" : "*"}> `;
  return continued ? "-> ".padStart(widthOf(prompt)) : prompt;
}

/** Prints a result with a progress line before it, a pager if it is long, and its time after it. */
async function present(pages: AsyncIterable<ResultPage>, format: OutputFormat, onChange: () => void): Promise<void> {
  const line = new ProgressLine();
  const output = pagedOutput();
  let elapsed: string | undefined;
  async function* watched(): AsyncGenerator<ResultPage> {
    for await (const page of pages) {
      line.progress = page.progress;
      if (page.updateType !== undefined) onChange();
      yield page;
    }
    elapsed = line.elapsed;
    line.stop();
  }
  const sink: Sink = {
    write(text) {
      line.stop();
      return output.write(text);
    },
    end() {
      line.stop();
      return output.end();
    },
  };
  await printResult(watched(), format, sink);
  process.stderr.write(elapsed === undefined ? "\n" : `Time: ${elapsed}\n\n`);
}

export async function runShell(client: Client, format: OutputFormat): Promise<void> {
  const history = new History();
  const completion = new Completion(client);
  let buffer = new InputBuffer();
  /** The lines since the last fresh prompt. */
  let typed: string[] = [];
  const editor = new LineEditor(history, (before, after) =>
    completion.complete(`${buffer.unfinished}\n${before}`, after),
  );

  async function run(inputs: readonly Input[]): Promise<Outcome> {
    let outcome = "done" as Outcome;
    editor.release();
    await interruptible(["SIGINT"], async (signal) => {
      const print = (pages: AsyncIterable<ResultPage>): Promise<void> =>
        present(pages, format, () => completion.forget());
      outcome = await runInputs(inputs, { text: typed.join("\n") }, { client, signal, print });
    });
    return outcome;
  }

  process.stderr.write(`Skein ${PRODUCT_VERSION}. Type \\? for help, and \\q to quit.\n`);
  try {
    for (;;) {
      const fresh = typed.length === 0;
      const entry = await editor.read(promptFor(client.session, !fresh));
      if (entry.kind === "end") return void process.stderr.write("\n");
      let outcome: Outcome = "failed";
      if (entry.kind === "line") {
        if (entry.text.trim() === "\\q") return;
        const bare = fresh ? BARE_COMMANDS.get(entry.text.replace(";", "").trim().toLowerCase()) : undefined;
        typed.push(entry.text);
        const inputs = buffer.add(bare ?? entry.text);
        if (buffer.unfinished === "") history.add(oneLine(typed.join("\n")));
        outcome = inputs.length > 0 ? await run(inputs) : "done";
      }
      if (outcome === "quit") return;
      // The rest of a paste may count on the statement that failed.
      if (outcome === "failed") editor.discardTypedAhead();
      if (outcome === "failed" || buffer.unfinished === "") [buffer, typed] = [new InputBuffer(), []];
    }
  } finally {
    editor.close();
  }
}
