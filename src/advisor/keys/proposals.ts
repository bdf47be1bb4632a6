/** The keys that are worth trying for a table: those that the workload would use, and those that the data suggests. */
import { isHashable, isInteger, isText, type SqlType } from "../../types/sql-type.ts";
import type { AdvisorInputs } from "../inputs.ts";
import { type Key, keyText } from "../layout.ts";
import { type TableFacts, widthOf } from "../tables.ts";
import { edgesFrom, scannedBytes, usesOf } from "../workload/join-graph.ts";
import { type Objection, staticObjections } from "./objections.ts";

export interface Proposal {
  readonly key: Key;
  /** Roughly, the bytes that the key could save. */
  readonly benefit: number;
}

/** The most columns to propose from the data alone. */
const MAX_SUGGESTED = 5;
/** Grouping or looking up in place saves a smaller share of a scan's bytes than joining in place does. */
const MINOR_BENEFIT_SHARE = 0.1;
/** A key with fewer values than this for each node is tried only if a join wants it. */
const MIN_VALUES_PER_NODE = 10;

const valuesOf = ({ statistics }: TableFacts, key: Key): number =>
  key.reduce((product, name) => product * (statistics.columns.get(name)?.distinctValues ?? Infinity), 1);

export const hasEnoughValues = (table: TableFacts, key: Key, nodes: number): boolean =>
  valuesOf(table, key) >= MIN_VALUES_PER_NODE * nodes;

/** The keys with the greatest benefit come first; among equals, the shortest. */
export function proposeFromWorkload(table: TableFacts, { graph, queries, facts, nodes }: AdvisorInputs): Proposal[] {
  const proposals = new Map<string, Proposal>();
  const add = (key: Key, benefit: number): void => {
    proposals.set(keyText(key), { key, benefit: benefit + (proposals.get(keyText(key))?.benefit ?? 0) });
  };
  const keysAmong = (names: readonly string[]): Key[] =>
    [...names.map((name) => [name]), ...(names.length > 1 ? [names] : [])].filter((key) =>
      hasEnoughValues(table, key, nodes),
    );
  for (const { ends, benefit } of edgesFrom(graph, table.id)) add(ends[0].key, benefit);
  for (const { scans, weight } of queries) {
    for (const use of scans.filter((each) => each.table === table.id)) {
      const most = MINOR_BENEFIT_SHARE * scannedBytes(use, facts);
      const groupBytes = valuesOf(table, use.grouped) * nodes * widthOf(table, use.fields);
      for (const key of keysAmong(use.grouped)) add(key, weight * Math.min(most, groupBytes));
      for (const key of keysAmong(use.fields.filter((name) => use.lookups.has(name)))) add(key, weight * most);
    }
  }
  const usable = new Set(table.columns.flatMap(({ name, type }) => (isHashable(type) ? [name] : [])));
  return [...proposals.values()]
    .filter(({ key }) => key.every((name) => usable.has(name)))
    .sort((a, b) => b.benefit - a.benefit || a.key.length - b.key.length);
}

/** The keys that would colocate the table with a partner that is hashed on `theirs`. */
export function colocatingKeys(table: TableFacts, partner: string, theirs: Key, { graph }: AdvisorInputs): Key[] {
  return edgesFrom(graph, table.id).flatMap(({ ends: [mine, other] }) => {
    const key = theirs.map((name) => mine.key[other.key.indexOf(name)]);
    return other.table === partner && key.length === mine.key.length && key.every((name) => name !== undefined)
      ? [key]
      : [];
  });
}

/** Integers, UUIDs and text are usually identifiers, which joins use. Other numbers are usually amounts. */
const isIdentifierType = (type: SqlType): boolean => isInteger(type) || isText(type) || type.kind === "uuid";

/** Unique keys, then the columns that have the most values; then two or three of those together. */
export function proposeFromData(table: TableFacts, { dialect, queries }: AdvisorInputs): Key[] {
  const { columns, statistics, uniqueKeys } = table;
  const merit = ({ name, type }: TableFacts["columns"][number]): number => {
    const { distinctValues = Math.sqrt(statistics.rows), nullFraction = 0 } = statistics.columns.get(name) ?? {};
    const values = Math.round(Math.log10(1 + distinctValues) * (1 - nullFraction));
    return values * (isIdentifierType(type) ? 1 : 0.1) * (isText(type) ? 0.5 : 1);
  };
  const objections = (key: Key): Objection[] => staticObjections(table, key, usesOf(queries, table.id, key), dialect);
  const legal = columns
    .filter(({ name, type }) => isHashable(type) && objections([name]).every(({ kind }) => kind !== "illegal"))
    .sort((a, b) => objections([a.name]).length - objections([b.name]).length || merit(b) - merit(a))
    .map(({ name }) => name);
  const singles = legal.slice(0, MAX_SUGGESTED).map((name) => [name]);
  const together = [2, 3].flatMap((count) => (legal.length >= count ? [legal.slice(0, count)] : []));
  return [...uniqueKeys.filter((key) => key.length === 1), ...singles, ...together, ...uniqueKeys];
}
