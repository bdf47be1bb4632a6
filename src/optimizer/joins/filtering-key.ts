import { splitConditions } from "../../plan/joins.ts";
import { join } from "../../plan/node-builders.ts";
import type { Join } from "../../plan/nodes.ts";
import { isInteger } from "../../types/sql-type.ts";
import type { Planning } from "../planning.ts";
import { estimateOf } from "../stats/estimate.ts";

const MIN_PROBE_ROWS = 100_000;
const MAX_COMMON_SHARE = 0.002;
/** Each pair that matches on the filtering key is then checked on the other keys, so there must be few such pairs. */
const MAX_PAIRS_PER_PROBE_ROW = 0.5;

export interface FilteringKey {
  /** Among the join's keys. */
  readonly position: number;
  /** How many pairs of rows agree on it. */
  readonly pairs: number;
}

/**
 * The kernel gives the probe scan a runtime filter only for some joins. For the others, this finds one selective key to
 * filter by. It needs real statistics: a key with few distinct values would make the join compare nearly all pairs.
 */
export function filteringKeyOf(node: Join, { estimator, settings }: Planning): FilteringKey | undefined {
  if (!settings.dynamicFiltering) return undefined;
  const { keys } = splitConditions(node);
  const needsOne =
    node.type === "right_anti" || (keys.length > 1 && ["inner", "semi", "right", "right_semi"].includes(node.type));
  const [probe, build] = needsOne ? [estimator.of(node.left), estimator.of(node.right)] : [];
  if (!probe || !build || probe.rows < MIN_PROBE_ROWS) return undefined;
  const pairs = keys.map(({ left, right, nullSafe, condition }) => {
    const isVouchedFor = [estimateOf(left, probe), estimateOf(right, build)].every(
      ({ isGuess, mostCommon = [] }) => !isGuess && mostCommon.every(({ fraction }) => fraction < MAX_COMMON_SHARE),
    );
    const rows =
      !nullSafe && isInteger(left.type) && isVouchedFor
        ? estimator.of(join("inner", node.left, node.right, [condition]))?.rows
        : undefined;
    return rows ?? Infinity;
  });
  const fewest = Math.min(...pairs);
  return fewest <= probe.rows * MAX_PAIRS_PER_PROBE_ROW
    ? { position: pairs.indexOf(fewest), pairs: fewest }
    : undefined;
}
