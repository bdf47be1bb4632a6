import type { Settings } from "../config/session-properties.ts";
import { constraintOf } from "../plan/constraint.ts";
import type { Expression } from "../plan/expression.ts";
import type { Fragment } from "../plan/fragment.ts";
import type { PlanNode, Scan } from "../plan/nodes.ts";
import { childrenOf } from "../plan/traversal.ts";
import type { Catalogs } from "../spi/catalog.ts";
import type { Split, StatementContext } from "../spi/connector.ts";
import { present } from "../types/errors.ts";
import type { Json } from "../types/json.ts";
import type { Snapshots } from "./snapshots.ts";

export interface ScanSplits {
  readonly scan: Scan;
  /** Whether every task reads all of it. */
  readonly isEverywhere: boolean;
  of(partition: number): readonly Json[];
}

function scansIn(
  node: PlanNode,
  predicates: readonly Expression[] = [],
): { scan: Scan; predicates: readonly Expression[] }[] {
  if (node.kind === "scan") return [{ scan: node, predicates }];
  if (node.kind === "filter") return scansIn(node.input, [...predicates, ...node.predicates]);
  return childrenOf(node).flatMap((child) => scansIn(child));
}

/** Splits that may go anywhere go in runs of equal weight, so that a task reads neighbours, often whole files. */
export function dealSplits(splits: readonly Split[], partitions: number): Map<number, Json[]> {
  const total = splits.reduce((sum, { weight }) => sum + weight, 0) || 1;
  const dealt = new Map<number, Json[]>();
  let before = 0;
  for (const {
    data,
    weight,
    partition = Math.min(partitions - 1, Math.floor(((before + weight / 2) * partitions) / total)),
  } of splits) {
    const own = dealt.get(partition) ?? [];
    own.push(data);
    dealt.set(partition, own);
    before += weight;
  }
  return dealt;
}

/** The splits of each of the fragment's scans, without those that its filters rule out. */
export function assignSplits(
  fragment: Fragment,
  catalogs: Catalogs,
  context: StatementContext,
  { connectorPushdown }: Settings,
  snapshots: Snapshots,
): Promise<ScanSplits[]> {
  const scans = [...fragment.shared.map(([, tree]) => tree), fragment.root].flatMap((tree) => scansIn(tree));
  return Promise.all(
    scans.map(async ({ scan, predicates }) => {
      const { catalog, handle, layout } = scan.table;
      const isRuledOut = predicates.some((predicate) => predicate.kind === "constant" && predicate.value !== true);
      const connector = present(catalogs.get(catalog));
      const constraint = constraintOf(scan, connector.pushdown && !connectorPushdown ? [] : predicates);
      const splits = isRuledOut
        ? []
        : await connector.splits.splits(context, handle, constraint, snapshots.get(catalog));
      const isEverywhere = fragment.tasks !== "partitioned" || (layout !== undefined && layout.kind !== "hashed");
      const dealt = isEverywhere ? undefined : dealSplits(splits, context.partitions);
      return {
        scan,
        isEverywhere,
        of: (partition) => (dealt ? (dealt.get(partition) ?? []) : splits.map(({ data }) => data)),
      };
    }),
  );
}
