import type { QueryOutcome } from "./answers.ts";
import { simplerConfigurations } from "./configurations.ts";
import type { Engines } from "./engines.ts";
import { askJudge, check, type FuzzFailure, type Trial } from "./failures.ts";
import type { FuzzTable } from "./generator/tables.ts";
import { render, smallerTrees } from "./sql-tree.ts";

type Step = (trial: Trial) => Trial[];

const mentions = (text: string, name: string): boolean => new RegExp(`\\b${name}\\b`).test(text);

const settings: Step = (trial) =>
  simplerConfigurations(trial.configuration).map((configuration) => ({ ...trial, configuration }));

const queries: Step = (trial) => smallerTrees(trial.query).map((query) => ({ ...trial, query }));

const unreadTables: Step = (trial) => {
  const tables = trial.tables.filter(({ name }) => mentions(render(trial.query), name));
  return tables.length < trial.tables.length ? [{ ...trial, tables }] : [];
};

/** Without all of its changes, and then without each, from the last. */
function withFewerChanges(table: FuzzTable): FuzzTable[] {
  const { changes } = table;
  const lists = changes.map((_, index) => changes.toSpliced(index, 1)).reverse();
  return (changes.length > 1 ? [[], ...lists] : lists).map((fewer) => ({ ...table, changes: fewer }));
}

function withoutUnreadColumns(table: FuzzTable, query: string): FuzzTable[] {
  const text = [query, table.layout, table.key?.columns, ...table.changes.map(({ sql }) => sql)].join(" ");
  const kept = table.columns.map(({ name }, index) => index === 0 || mentions(text, name));
  const keepColumns = <T>(row: readonly T[]): T[] => row.filter((_, index) => kept[index]);
  const inserts = table.inserts.map((rows) => rows.map(keepColumns));
  return kept.includes(false) ? [{ ...table, columns: keepColumns(table.columns), inserts }] : [];
}

/** Without all of its rows, then without each half, each quarter, and so on. */
function withFewerRows(table: FuzzTable): FuzzTable[] {
  const rows = table.inserts.flat();
  const smaller: FuzzTable[] = [];
  for (let size = rows.length; size >= 1; size = Math.floor(size / 2)) {
    for (let start = 0; start < rows.length; start += size) {
      let position = 0;
      const isKept = (): boolean => ++position <= start || position > start + size;
      const inserts = table.inserts.map((batch) => batch.filter(isKept)).filter((batch) => batch.length > 0);
      smaller.push({ ...table, inserts });
    }
  }
  return smaller;
}

const data: Step = (trial) =>
  trial.tables.flatMap((table, index) =>
    [...withFewerChanges(table), ...withoutUnreadColumns(table, render(trial.query)), ...withFewerRows(table)].map(
      (smaller) => ({
        ...trial,
        tables: trial.tables.with(index, smaller),
      }),
    ),
  );

const STEPS = [settings, queries, unreadTables, data];

/** An error must stay the same error, or shrinking would end at some query that is simply invalid. */
const symptomOf = (outcome: QueryOutcome): string =>
  "error" in outcome ? outcome.error.replace(/\d+/g, "").slice(0, 50) : "rows";

/** The failure, made smaller until no single step keeps it failing in the same way. */
export async function shrink(engines: Engines, original: FuzzFailure): Promise<FuzzFailure> {
  const { judge } = original;
  const tried = new Set<string>();

  async function reproduce(trial: Trial): Promise<FuzzFailure | undefined> {
    const key = JSON.stringify([trial.tables, render(trial.query), trial.configuration]);
    if (tried.has(key)) return undefined;
    tried.add(key);
    const expected = await askJudge(engines, judge, trial);
    if (symptomOf(expected) !== symptomOf(original.expected)) return undefined;
    const failure = await check(engines, trial, judge, expected);
    return failure && symptomOf(failure.actual) === symptomOf(original.actual) ? failure : undefined;
  }

  /** After a success it resumes at the same index in the new list, since the earlier candidates have just failed. */
  async function sweep(start: FuzzFailure, step: Step): Promise<FuzzFailure> {
    let smallest = start;
    let candidates = step(start);
    for (let index = 0, trial = candidates[0]; trial; trial = candidates[index]) {
      const failure = await reproduce(trial);
      if (failure) {
        smallest = failure;
        candidates = step(failure);
      } else index++;
    }
    return smallest;
  }

  let smallest = original;
  for (let before: FuzzFailure | undefined; before !== smallest; ) {
    before = smallest;
    for (const step of STEPS) smallest = await sweep(smallest, step);
  }
  return smallest;
}
