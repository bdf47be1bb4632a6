/** What a stage gives, and the form in which it runs. */

import { type Fragment, operatorsOf } from "../../plan/fragment.ts";
import type { PlanNode, Remote } from "../../plan/nodes.ts";
import { present } from "../../types/errors.ts";
import { withDeliveries } from "../exchanges/moves.ts";
import type { DynamicFilter } from "../stages/dynamic-filters.ts";
import type { Describer } from "./describer.ts";
import { type Hash, hashBag, hashTagged, hashText } from "./hashes.ts";
import { mergeTables, type Subplan, signatureOf, withCut } from "./subplan.ts";

/** What keeps a stage from giving all the rows of its subplan. */
export interface StageCuts {
  /** Set under a LIMIT without ORDER BY: the stage can stop once it has written this many rows. */
  readonly enoughRows?: number;
  /** The dynamic filters that it was offered, and its root without them. */
  readonly filtered?: { readonly input: PlanNode; readonly filters: readonly DynamicFilter[] };
}

export interface StageDescription {
  readonly subplan: Subplan;
  /** Equal for stages that read, write and exchange the same bytes. */
  readonly form: Hash;
  readonly hasFilters: boolean;
}

function withFilter(input: Subplan, { column, build, key }: DynamicFilter, describer: Describer): Subplan | undefined {
  const source = describer.of(build);
  const endsAt = build.fields.find((field) => field.source.id === key.id)?.column.id;
  const keys = endsAt && source?.column(endsAt);
  const values = input.column(column.id);
  if (!source || !keys || !values) return undefined;
  const hash = hashTagged("dynamic filter", signatureOf(source), keys.hash, values.hash);
  return { ...withCut(input, { hash, endsAt }), tables: mergeTables([input, source]), merged: undefined };
}

/** Hot partitions are found only at run time. */
const deliveryOf = ({ delivery, hot }: Remote): string => (hot ? "own" : delivery);

/** Dynamic filters count by where they come from, and not by their bounds, which only a run can know. */
export function describeStage(
  fragment: Fragment,
  { enoughRows, filtered }: StageCuts,
  describer: Describer,
  { stages, workers }: { readonly stages: readonly Fragment[]; readonly workers: number },
): StageDescription | undefined {
  const hasFilters = filtered !== undefined && filtered.filters.length > 0;
  const root = hasFilters ? withDeliveries(filtered.input) : fragment.root;
  let subplan = describer.of(root);
  for (const filter of filtered?.filters ?? []) subplan &&= withFilter(subplan, filter, describer);
  if (!subplan) return undefined;
  if (enoughRows !== undefined) subplan = withCut(subplan, { hash: hashTagged("enough", enoughRows), endsAt: "limit" });
  const inputs = operatorsOf({ ...fragment, root }).flatMap((node) => {
    if (node.kind === "scan") return hashText(`${node.table.name} ${node.table.layout?.kind === "replicated"}`);
    const source = node.kind === "remote" && describer.of(node);
    if (!source) return [];
    const { output, columns } = present(stages[node.stage]);
    return hashTagged(`${deliveryOf(node)} ${output.kind}`, signatureOf(source), columns.length);
  });
  const { column } = subplan;
  const columns = hashBag(fragment.columns.map(({ id }) => column(id)?.hash ?? 0));
  const { tasks, output } = fragment;
  const form = hashTagged(`${tasks} ${output.kind}`, workers, signatureOf(subplan), columns, hashBag(inputs));
  return { subplan, form, hasFilters };
}
