/**
 * Where joins cut several scans of one large table down to the same few keys, as they do for a correlated aggregate and
 * its outer query, the table is read once, for just those keys. The joins stay, so no scan loses a row that mattered.
 */

import { underlyingColumn } from "../../plan/constraint.ts";
import type { Column } from "../../plan/expression.ts";
import { copyColumn, nextId } from "../../plan/expression.ts";
import { call } from "../../plan/expression-builders.ts";
import type { Side } from "../../plan/joins.ts";
import { keepsUnmatched, splitConditions } from "../../plan/joins.ts";
import { filterableSource } from "../../plan/lineage.ts";
import { copyTree, join } from "../../plan/node-builders.ts";
import type { Join, PlanNode, QueryPlan, Scan } from "../../plan/nodes.ts";
import { childrenOf, expressionsOf, nodesOf, outputsOf, transformUp, treesOf } from "../../plan/traversal.ts";
import { present } from "../../types/errors.ts";
import { isFloating, isNested } from "../../types/sql-type.ts";
import type { Planning } from "../planning.ts";
import { isMovable } from "../predicates/implied.ts";
import { withSpreading } from "../spreading/spreading.ts";
import { tableKey } from "../stats/load.ts";
import { createTreeNumberer } from "./signatures.ts";

const MIN_ROWS = 100_000;
/** The rows that are left are kept, and read again by each. */
const MAX_KEPT_SHARE = 0.06;
/** The keys are found once more, so that must be this many times less work. */
const MIN_SIZE_RATIO = 8;

/** Only the rows whose `column` is among the values of `key` in `keys` matter. */
interface Restriction {
  readonly column: Column;
  readonly keys: PlanNode;
  readonly key: Column;
}

interface RestrictedScan extends Restriction {
  readonly scan: Scan;
}

/** The column of an inner join's child that the join equates with `key`, which the other child gives. */
function partnerOf(node: PlanNode, child: number, key: Column): Column | undefined {
  const [own, other] = child === 0 ? (["left", "right"] as const) : (["right", "left"] as const);
  const pairs = node.kind === "join" && node.type === "inner" ? splitConditions(node).keys : [];
  const pair = pairs.find((each) => underlyingColumn(each[other])?.id === key.id);
  return pair && underlyingColumn(pair[own]);
}

/** The node and those below it that hold all the values of its column. */
function sourcesOf(node: PlanNode, key: Column): Omit<Restriction, "column">[] {
  const below = childrenOf(node).flatMap((child, index) => {
    const source = node.kind !== "union" && (filterableSource(node, index, key) ?? partnerOf(node, index, key));
    return source ? sourcesOf(child, source) : [];
  });
  return [{ keys: node, key }, ...below];
}

function restrictionsBy(node: Join, side: Side): Restriction[] {
  if (keepsUnmatched(node.type, side)) return [];
  const other = side === "left" ? "right" : "left";
  return splitConditions(node).keys.flatMap((pair) => {
    const column = underlyingColumn(pair[side]);
    const key = underlyingColumn(pair[other]);
    if (!column || !key || pair.nullSafe || isFloating(column.type) || isNested(column.type)) return [];
    return sourcesOf(node[other], key).map((source) => ({ column, ...source }));
  });
}

/** Each of the scans with each restriction that the joins above it imply. */
function restrictedScans(
  node: PlanNode,
  scans: ReadonlySet<PlanNode>,
  above: readonly Restriction[],
): RestrictedScan[] {
  if (node.kind === "scan") return scans.has(node) ? above.map((each) => ({ ...each, scan: node })) : [];
  return childrenOf(node).flatMap((child, index) => {
    if (!nodesOf(child).some((below) => scans.has(below))) return [];
    const inherited = above.flatMap((each) => {
      const column = filterableSource(node, index, each.column);
      return column ? [{ ...each, column }] : [];
    });
    const own = node.kind === "join" ? restrictionsBy(node, index === 0 ? "left" : "right") : [];
    return restrictedScans(child, scans, [...inherited, ...own]);
  });
}

const fieldOf = ({ scan, column }: RestrictedScan): string =>
  present(scan.fields.find((field) => field.column.id === column.id)).field;

/** Whether the keys can be found a second time, with the same result and at little cost. */
function areCheapKeys({ scan, keys }: RestrictedScan, { estimator, isRereadable }: Planning): boolean {
  const nodes = nodesOf(keys);
  const isRepeatable = (node: PlanNode): boolean =>
    node.kind === "scan"
      ? isRereadable?.(node) === true
      : ["reference", "filter", "project", "join"].includes(node.kind) && expressionsOf(node).every(isMovable);
  if (!nodes.every(isRepeatable)) return false;
  const read = nodes.reduce((most, node) => Math.max(most, estimator.of(node)?.rows ?? Infinity), 0);
  return read * MIN_SIZE_RATIO <= present(estimator.of(scan)).rows;
}

/** One scan with the fields of all, for the rows that have the keys. */
function scanOnce(group: readonly RestrictedScan[]): { tree: PlanNode; columns: ReadonlyMap<string, Column> } {
  const first = present(group[0]);
  const columns = new Map(
    group.flatMap(({ scan }) => scan.fields).map(({ field, column }) => [field, copyColumn(column)]),
  );
  const fields = [...columns].map(([field, column]) => ({ field, column }));
  const { table, layouts } = first.scan;
  const keys = copyTree(first.keys);
  const isListed = call("$equal", present(columns.get(fieldOf(first))), keys.copyOf(first.key));
  return {
    tree: join("semi", { kind: "scan", id: nextId(), table, layouts, fields }, keys.node, [isListed]),
    columns,
  };
}

/** The large scans whose table has another. A remote database filters each by itself. */
function repeatedScans(plan: QueryPlan, { estimator, isRereadable }: Planning): Scan[] {
  const large = treesOf(plan)
    .flatMap(nodesOf)
    .filter((node) => node.kind === "scan")
    .filter((scan) => (estimator.of(scan)?.rows ?? 0) >= MIN_ROWS && isRereadable?.(scan));
  return large.filter((scan) => large.some((other) => other !== scan && tableKey(other) === tableKey(scan)));
}

function groupsOfScans(plan: QueryPlan, planning: Planning): RestrictedScan[][] {
  const scans = new Set(repeatedScans(plan, planning));
  if (scans.size === 0) return [];
  const numberOf = createTreeNumberer();
  const nameOfKeys = ({ keys, key }: Restriction): unknown =>
    keys.kind === "reference"
      ? ["shared", keys.shared, keys.fields.find(({ column }) => column.id === key.id)?.source.id]
      : [numberOf(keys), outputsOf(keys).findIndex(({ id }) => id === key.id)];
  const groups = new Map<string, Map<Scan, RestrictedScan>>();
  for (const each of treesOf(plan).flatMap((tree) => restrictedScans(tree, scans, []))) {
    if (!areCheapKeys(each, planning)) continue;
    const name = JSON.stringify([tableKey(each.scan), fieldOf(each), nameOfKeys(each)]);
    groups.set(name, (groups.get(name) ?? new Map()).set(each.scan, each));
  }
  return [...groups.values()].filter(({ size }) => size > 1).map((group) => [...group.values()]);
}

export function shareRestrictedScans(plan: QueryPlan, planning: Planning): QueryPlan {
  const { estimator, settings } = planning;
  if (settings.joinReordering !== "automatic") return plan;
  const options = groupsOfScans(plan, planning).map((group) => {
    const once = scanOnce(group);
    const all = present(estimator.of(present(group[0]).scan)).rows;
    return { ...once, group, id: nextId(), share: (estimator.of(once.tree)?.rows ?? all) / all };
  });
  const chosen = new Map<PlanNode, (typeof options)[number]>();
  for (const option of options.filter(({ share }) => share <= MAX_KEPT_SHARE).sort((a, b) => a.share - b.share)) {
    if (option.group.some(({ scan }) => chosen.has(scan))) continue;
    for (const { scan } of option.group) chosen.set(scan, option);
  }
  if (chosen.size === 0) return plan;
  return withSpreading(plan, planning, (tree, { shared }) =>
    transformUp(tree, (node) => {
      const option = chosen.get(node);
      if (!option || node.kind !== "scan") return node;
      shared.set(option.id, option.tree);
      const fields = node.fields.map(({ field, column }) => ({ column, source: present(option.columns.get(field)) }));
      return { kind: "reference", shared: option.id, fields };
    }),
  );
}
