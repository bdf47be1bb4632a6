/** The advisor's form and answer outlast the view, and a run goes on while the user looks at another. */
import { signal } from "@preact/signals";
import type { Advice } from "../../advisor/answer/advice.ts";
import { cellsOf } from "../../client/client.ts";
import { quoteString } from "../../sql/quoting.ts";
import { BrowserClient } from "../browser-client.ts";
import { withoutPosition } from "../tables/table-lookups.tsx";
import { identity } from "../user.ts";

const SOURCE = "skein-console-advisor";

export interface AdvisorForm {
  readonly catalog: string;
  readonly schema: string;
  /** Empty for the query history. */
  readonly workload: string;
  /** Empty for the advisor's own choice. */
  readonly workers: string;
}

export interface Answer {
  readonly form: AdvisorForm;
  readonly advice: Advice;
}

export const form = signal<AdvisorForm>({ catalog: "warehouse", schema: "public", workload: "", workers: "" });
/** The latest. It stays if a later run fails or is canceled. */
export const answer = signal<Answer | undefined>(undefined);
export const failure = signal<unknown>(undefined);
/** What the run is doing. Undefined while there is none. */
export const activity = signal<string | undefined>(undefined);

let running: AbortController | undefined;

export function changeForm(changes: Partial<AdvisorForm>): void {
  form.value = { ...form.value, ...changes };
}

async function fetchAdvice({ catalog, schema, workload, workers }: AdvisorForm, signal: AbortSignal): Promise<Advice> {
  const options = [
    "format = 'json'",
    ...(workers === "" ? [] : [`nodes = ${Number(workers)}`]),
    ...(workload.trim() === "" ? [] : [`workload = ${quoteString(workload)}`]),
  ];
  const client = new BrowserClient(identity.user, SOURCE);
  client.session = { ...client.session, catalog, schema };
  const rows: string[] = [];
  for await (const page of client.execute(`ADVISE DISTRIBUTION WITH (${options.join(", ")})`, { signal })) {
    activity.value = page.progress.activity ?? "running";
    rows.push(...page.rows);
  }
  return JSON.parse(rows.flatMap(cellsOf).join(""));
}

export async function advise(): Promise<void> {
  if (running) return;
  const controller = new AbortController();
  const asked = form.value;
  running = controller;
  activity.value = "starting";
  failure.value = undefined;
  try {
    answer.value = { form: asked, advice: await fetchAdvice(asked, controller.signal) };
  } catch (error) {
    if (!controller.signal.aborted) failure.value = withoutPosition(error);
  } finally {
    running = undefined;
    activity.value = undefined;
  }
}

export function cancelAdvice(): void {
  running?.abort();
}
