/** What applied advice promised, and what its statements have moved since. */

import { z } from "zod";
import { pluralize } from "../config/units.ts";
import { accessOf } from "../spi/access.ts";
import type { RecordAdvice } from "../sql/syntax/advice.ts";
import { SkeinError } from "../types/errors.ts";
import type { Verification, VerifiedQuery } from "./answer/verification.ts";
import { yieldToEventLoop } from "./event-loop.ts";
import { sum } from "./figures.ts";
import type { AdvisorHost } from "./host.ts";
import { shapeIdOf } from "./workload/entries.ts";

const MAX_ADVICE_CHARACTERS = 2 ** 20;
const ENTRIES_AT_ONCE = 200;

const amount = z.number().nonnegative();

const PROMISE = z.object({
  nodes: z.int().positive(),
  queries: z.array(
    z.object({
      line: z.int().nullable(),
      sql: z.string(),
      shape: z.string(),
      weight: amount,
      bytesBefore: amount,
      bytesAfter: amount,
    }),
  ),
});

const SAVED_PROMISE = PROMISE.extend({ time: z.int(), user: z.string() });

type SavedPromise = z.infer<typeof SAVED_PROMISE>;

function parseAs<T>(schema: z.ZodType<T>, text: string): T | undefined {
  try {
    return schema.parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}

/** Gives the number of statements that it promises something for. */
export async function recordPromise({ advice, at }: RecordAdvice, host: AdvisorHost): Promise<number> {
  const promise = advice.length <= MAX_ADVICE_CHARACTERS ? parseAs(PROMISE, advice) : undefined;
  if (!promise)
    throw new SkeinError("INVALID_ARGUMENTS", "Expected the JSON of ADVISE DISTRIBUTION, of at most 1 MB", at);
  const { user, startTime: time } = host.context.environment;
  await host.promises.append([JSON.stringify({ ...promise, time, user })]);
  return promise.queries.length;
}

/** Anyone may record a promise, so the user's own come before those of others. */
async function latestPromise({ promises, context }: AdvisorHost): Promise<SavedPromise> {
  const saved = (await promises.read()).flatMap((line) => parseAs(SAVED_PROMISE, line) ?? []);
  const latest =
    saved.findLast(({ user }) => user === context.environment.user) ??
    saved.findLast(({ user }) => accessOf(context).mayViewQueryOf(user));
  if (latest) return latest;
  throw new SkeinError("NOT_FOUND", "There is nothing to verify: no advice has been applied with skein advise --apply");
}

/** The bytes of each run since the promise, by shape, and how many runs were on a cluster of another size. */
async function runsSince(
  { time: applied, nodes, queries }: SavedPromise,
  host: AdvisorHost,
): Promise<{ byShape: ReadonlyMap<string, readonly number[]>; elsewhere: number }> {
  const byShape = new Map(queries.map(({ shape }): [string, number[]] => [shape, []]));
  let elsewhere = 0;
  const entries = (await host.history()).filter(({ time = 0 }) => time >= applied);
  for (const [index, entry] of entries.entries()) {
    if (index % ENTRIES_AT_ONCE === 0) await yieldToEventLoop(host);
    const runs = byShape.get(shapeIdOf(entry));
    if (!runs || entry.exchangedBytes === undefined) continue;
    if (entry.workers === nodes) runs.push(entry.exchangedBytes);
    else elsewhere++;
  }
  return { byShape, elsewhere };
}

function notesOn({ nodes, queries }: SavedPromise, notRun: number, elsewhere: number): string[] {
  const notes: [boolean, string][] = [
    [queries.length === 0, "The advice was from the data alone, so it promised no bytes."],
    [notRun > 0 && notRun === queries.length, "None of its statements has run since, so nothing is measured yet."],
    [
      notRun > 0 && notRun < queries.length,
      `Not run yet: ${notRun} of its ${queries.length} statements. The totals are for the others.`,
    ],
    [elsewhere > 0, `The promise is for ${nodes} workers. Left out: ${pluralize(elsewhere, "run")} on another number.`],
  ];
  return notes.flatMap(([applies, note]) => (applies ? [note] : []));
}

export async function verifyPromise(host: AdvisorHost): Promise<Verification> {
  const promise = await latestPromise(host);
  const { byShape, elsewhere } = await runsSince(promise, host);
  const queries = promise.queries.map(({ shape, bytesAfter, ...query }): VerifiedQuery => {
    const runs = byShape.get(shape) ?? [];
    const bytesMeasured = runs.length > 0 ? Math.round(sum(runs) / runs.length) : null;
    return { ...query, bytesPromised: bytesAfter, runs: runs.length, bytesMeasured };
  });
  const measured = queries.filter(({ runs }) => runs > 0);
  const total = (figure: "bytesBefore" | "bytesPromised" | "bytesMeasured"): number | null =>
    measured.length > 0 ? Math.round(sum(measured.map((query) => query.weight * (query[figure] ?? 0)))) : null;
  const notRun = queries.length - measured.length;
  return {
    appliedAt: new Date(promise.time).toISOString(),
    nodes: promise.nodes,
    notes: notesOn(promise, notRun, elsewhere),
    queries,
    notRun,
    bytesBefore: total("bytesBefore"),
    bytesPromised: total("bytesPromised"),
    bytesMeasured: total("bytesMeasured"),
  };
}
