/** The whole workload's joins as a weighted multigraph of tables, and the other uses that each key would serve. */

import { hashAlike } from "../../types/coercion.ts";
import { present } from "../../types/errors.ts";
import { sum } from "../figures.ts";
import { type Key, keyText } from "../layout.ts";
import { type TableFacts, widthOf } from "../tables.ts";
import type { ScanUse } from "./usage.ts";
import type { WorkloadQuery } from "./workload.ts";

export interface JoinEnd {
  readonly table: string;
  readonly key: Key;
}

/** The tables are colocated for this join if each is hashed on its end's key. The keys' columns pair up in order. */
export interface JoinEdge {
  readonly ends: readonly [JoinEnd, JoinEnd];
  /** How often the workload runs this join. */
  readonly count: number;
  /** The bytes of its smaller side, summed over all runs: roughly what colocating it saves. */
  readonly benefit: number;
}

export type FactsByTable = ReadonlyMap<string, TableFacts>;

export function scannedBytes({ table, fields }: ScanUse, facts: FactsByTable): number {
  const known = present(facts.get(table));
  return known.statistics.rows * widthOf(known, fields);
}

/**
 * Keeps only the lookups that prune nodes: those on the query's largest table, or on a join column. A filter such as
 * `brand = 'x'` on a dimension does not, since the larger tables are still scanned on every node.
 */
export function withEffectiveLookups(query: WorkloadQuery, facts: FactsByTable): WorkloadQuery {
  const rowsOf = ({ table }: ScanUse): number => present(facts.get(table)).statistics.rows;
  const mostRows = Math.max(...query.scans.map(rowsOf));
  const scans = query.scans.map((use) => ({
    ...use,
    lookups: new Map([...use.lookups].filter(([name]) => rowsOf(use) === mostRows || use.joined.has(name))),
  }));
  return { ...query, scans };
}

type Pair = readonly [string, string];

function equalFields(a: ScanUse, b: ScanUse): Pair[] {
  const typeOf = ({ scan }: ScanUse, name: string) =>
    present(scan.fields.find(({ field }) => field === name)).column.type;
  return [...a.joined].flatMap(([mine, id]): Pair[] => {
    const theirs = b.joined.get(mine) === id ? mine : [...b.joined].find(([, other]) => other === id)?.[0];
    return theirs !== undefined && hashAlike(typeOf(a, mine), typeOf(b, theirs)) ? [[mine, theirs]] : [];
  });
}

/** Only this many of a join's columns are tried in pairs. */
const MAX_PAIRED_COLUMNS = 6;

/** Each column alone, every two, and all together. */
function keyChoices(pairs: readonly Pair[]): (readonly Pair[])[] {
  const twos = pairs.flatMap((first, index) =>
    pairs.slice(index + 1, MAX_PAIRED_COLUMNS).map((second) => [first, second]),
  );
  return [...pairs.map((pair) => [pair]), ...twos, ...(pairs.length > 2 ? [pairs] : [])].filter(
    (choice) => new Set(choice.map(([, theirs]) => theirs)).size === choice.length,
  );
}

/** Edges of one query, each once. A key's columns are in the order of the larger table, which all its partners share. */
function edgesOf({ scans, weight }: WorkloadQuery, facts: FactsByTable): Map<string, JoinEdge> {
  const size = ({ table }: ScanUse): number => present(facts.get(table)).bytes;
  const ordered = scans.toSorted((a, b) => size(b) - size(a) || a.table.localeCompare(b.table));
  const edges = new Map<string, JoinEdge>();
  for (const [index, a] of ordered.entries()) {
    for (const b of ordered.slice(index + 1)) {
      for (const pairs of keyChoices(equalFields(a, b))) {
        const ends = [
          { table: a.table, key: pairs.map(([mine]) => mine) },
          { table: b.table, key: pairs.map(([, theirs]) => theirs) },
        ] as const;
        const benefit = weight * Math.min(scannedBytes(a, facts), scannedBytes(b, facts));
        edges.set(JSON.stringify(ends), { ends, count: weight, benefit });
      }
    }
  }
  return edges;
}

/** The heaviest edges come first. */
export function joinGraph(queries: readonly WorkloadQuery[], facts: FactsByTable): JoinEdge[] {
  const edges = new Map<string, JoinEdge>();
  for (const [id, edge] of queries.flatMap((query) => [...edgesOf(query, facts)])) {
    const { count = 0, benefit = 0 } = edges.get(id) ?? {};
    edges.set(id, { ...edge, count: count + edge.count, benefit: benefit + edge.benefit });
  }
  return [...edges.values()].sort((a, b) => b.benefit - a.benefit);
}

/** The edges that touch the table, each turned so that the table is its first end. */
export const edgesFrom = (graph: readonly JoinEdge[], table: string): JoinEdge[] =>
  graph.flatMap((edge): JoinEdge[] => {
    const [a, b] = edge.ends;
    if (a.table === table) return [edge];
    return b.table === table ? [{ ...edge, ends: [b, a] }] : [];
  });

/** How many statements of the workload, counting repeats, use the key in each way. */
export interface KeyUses {
  readonly joins: number;
  readonly groupings: number;
  readonly lookups: number;
  readonly ranges: number;
  readonly updates: number;
}

export function usesOf(queries: readonly WorkloadQuery[], table: string, key: Key): KeyUses {
  const count = (test: (query: WorkloadQuery) => boolean): number =>
    sum(queries.filter(test).map(({ weight }) => weight));
  const countScans = (test: (use: ScanUse) => boolean): number =>
    count(({ scans }) => scans.some((use) => use.table === table && test(use)));
  return {
    joins: countScans(({ joined }) => key.every((name) => joined.has(name))),
    groupings: countScans(({ grouped }) => key.every((name) => grouped.includes(name))),
    lookups: countScans(({ lookups }) => key.every((name) => lookups.has(name))),
    ranges: countScans(({ ranges }) => key.every((name) => ranges.includes(name))),
    updates: count(({ write }) => write?.table === table && key.some((name) => write.updatedColumns.includes(name))),
  };
}

export const sameKey = (a: Key, b: Key): boolean => keyText(a) === keyText(b);
