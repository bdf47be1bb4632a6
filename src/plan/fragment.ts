import type { Column, Expression } from "./expression.ts";
import type { PlanNode, SortKey, WriteTarget } from "./nodes.ts";

/** Where a fragment's rows go. */
export type FragmentOutput =
  /** One piece for each worker. */
  | { readonly kind: "repartition"; readonly keys: readonly Expression[] }
  /** One piece: for one reader, for all of them, or (a shared subplan) for the readers of the same partition. */
  | { readonly kind: "gather" | "broadcast" | "shared" }
  | { readonly kind: "client"; readonly orderBy: readonly SortKey[] }
  | { readonly kind: "write"; readonly target: WriteTarget };

/** A part of a plan without exchanges. At run time it is a stage, and its tasks are one kernel statement each. */
export interface Fragment {
  readonly id: number;
  readonly root: PlanNode;
  readonly columns: readonly Column[];
  /** One task, or one for each worker. */
  readonly tasks: "single" | "partitioned";
  readonly output: FragmentOutput;
  /** Shared subplans that run inside the fragment's own statement, by id. */
  readonly shared: readonly (readonly [number, PlanNode])[];
}
