/** Why a key does not qualify. Each objection completes a sentence that begins with the key. */

import { formatType, type SqlType } from "../../types/sql-type.ts";
import { formatEstimate, formatPercent, formatTimes, formatWhole } from "../figures.ts";
import { type Key, keyOf, keyText } from "../layout.ts";
import { describeSkew } from "../skew.ts";
import type { TableFacts } from "../tables.ts";
import { TARGET_ENGINES, type TargetEngine } from "../target-engines.ts";
import { type KeyUses, sameKey } from "../workload/join-graph.ts";
import type { HeavyHitter, KeyMeasurement } from "./measurement.ts";

export interface Objection {
  /** The engine would refuse an `illegal` key; a `skewed` one is measured to be bad; an `unwise` one tends to be. */
  readonly kind: "illegal" | "skewed" | "unwise";
  readonly text: string;
}

/** A value that is this many times as common as the average is worth naming, even if others add to the skew. */
const HEAVY_MULTIPLE = 10;

/** With more values than this for each node, their number is not what makes a key uneven. */
const FEW_VALUES_PER_NODE = 10;

const UNWISE_TYPES: readonly SqlType["kind"][] = ["boolean", "date", "time", "timestamp", "timestamptz"];

function causeOfSkew(
  { rows, rowsPerNode, nullShare, distinct }: KeyMeasurement,
  [top]: readonly HeavyHitter[],
): string {
  const nodes = rowsPerNode.length;
  const excess = Math.max(...rowsPerNode) / rows - 1 / nodes;
  const topShare = top?.share ?? 0;
  if (nullShare >= excess / 2 && nullShare >= topShare) return `is NULL in ${formatPercent(nullShare)} of the rows`;
  const isHeavy = topShare * distinct > (topShare >= excess / 2 ? 2 : HEAVY_MULTIPLE);
  if (top && isHeavy) return `has the value ${top.value} in ${formatPercent(top.share)} of the rows`;
  const values = `${formatEstimate(distinct)} distinct ${distinct === 1 ? "value" : "values"}`;
  if (distinct < FEW_VALUES_PER_NODE * nodes) return `has only ${values} for ${formatWhole(nodes)} nodes`;
  if (top && topShare * distinct > 2)
    return `has some values far more often than others, such as ${top.value}, in ${formatPercent(top.share)} of the rows`;
  return `has ${values}, which the hash happens to divide unevenly`;
}

export function skewObjection(measurement: KeyMeasurement, hitters: readonly HeavyHitter[]): Objection {
  const { rows, rowsPerNode } = measurement;
  const fullest = formatPercent(Math.max(...rowsPerNode) / rows);
  const effect = `one node holds ${fullest} of the table (${describeSkew(rowsPerNode)})`;
  return { kind: "skewed", text: `${causeOfSkew(measurement, hitters)}, so ${effect}` };
}

export function nullObjection({ nullShare }: KeyMeasurement, { hashesNull, engine }: TargetEngine): Objection[] {
  return hashesNull || nullShare === 0
    ? []
    : [{ kind: "illegal", text: `has NULLs, which ${engine} refuses in a key` }];
}

/** The objections that need no measurement. */
export function staticObjections(table: TableFacts, key: Key, uses: KeyUses, dialect: TargetEngine): Objection[] {
  const { engine, maxKeyColumns, enforcesUniqueKeys, updatesKeys } = dialect;
  const objections: Objection[] = [];
  const object = (kind: Objection["kind"], text: string): void => void objections.push({ kind, text });
  if (key.length > maxKeyColumns) object("illegal", `has several columns, and ${engine} takes one`);
  const unique = table.uniqueKeys.find((columns) => key.some((name) => !columns.includes(name)));
  // The advised statement would bring Greenplum's rules, but a key that stays keeps its own.
  const isExempt =
    dialect === TARGET_ENGINES.skein && table.isManaged && !table.hasFixedKey && sameKey(key, keyOf(table.present));
  if (unique && enforcesUniqueKeys && !isExempt) object("illegal", `is not part of the unique key ${keyText(unique)}`);
  if (uses.updates > 0 && !updatesKeys && !isExempt)
    object("illegal", "is updated by the workload, and a key cannot be");
  const types = table.columns.filter(({ name }) => key.includes(name)).map(({ type }) => type);
  const unhashed = types.find(({ kind }) => dialect.unhashedTypes?.includes(kind));
  if (unhashed) object("illegal", `is of type ${formatType(unhashed)}, which ${engine} does not hash`);
  if (types.every(({ kind }) => UNWISE_TYPES.includes(kind)))
    object(
      "unwise",
      `is of type ${types.map(formatType).join(" and ")}, so rows that tend to be used together would be on one node`,
    );
  if (uses.ranges > uses.joins + uses.lookups)
    object("unwise", `is filtered by range ${formatTimes(uses.ranges)}, more often than it is joined or looked up`);
  return objections;
}
