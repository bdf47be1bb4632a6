import type { Column, ColumnId, Expression } from "./expression.ts";
import type { PlanNode, SortKey, WriteTarget } from "./nodes.ts";
import { nodesOf } from "./traversal.ts";

/** How a client gets each row: as a JSON array of Trino's protocol, or as a line of PostgreSQL's COPY. */
export type RowEncoding = "trino" | "postgres";

/** Where a fragment's rows go. */
export type FragmentOutput =
  /** Each task writes a piece for each partition. */
  | { readonly kind: "repartition"; readonly keys: readonly Expression[] }
  /** Each task writes one piece. Who reads it is decided when its size is known. */
  | { readonly kind: "spool" }
  | { readonly kind: "client"; readonly orderBy: readonly SortKey[] }
  | { readonly kind: "write"; readonly target: WriteTarget };

/** A part of a plan without exchanges. At run time it is a stage, and its tasks are one kernel statement each. */
export interface Fragment {
  readonly id: number;
  readonly root: PlanNode;
  readonly columns: readonly Column[];
  /** One task on the coordinator, one on any worker, or one for each partition. */
  readonly tasks: "coordinator" | "single" | "partitioned";
  readonly output: FragmentOutput;
  /** Shared subplans that run inside the fragment's own statement, by id. */
  readonly shared: readonly (readonly [number, PlanNode])[];
  /** About how many rows each task gives to its largest grouping. */
  readonly groupedRows?: number;
  /** About how many bytes a row of its output has. */
  readonly rowBytes?: number;
}

/** What was written of one column. Bounds are known for whole numbers and dates. */
export interface ColumnOutcome {
  readonly bytes: number;
  readonly min?: string;
  readonly max?: string;
}

/** What the tasks of a stage wrote between them. */
export interface StageOutcome {
  readonly rows: number;
  readonly bytes: number;
  readonly columns: ReadonlyMap<ColumnId, ColumnOutcome>;
  /** Set for a stage that repartitions. */
  readonly partitionRows?: readonly number[];
}

export interface OperatorActual {
  readonly rows: number;
  readonly bytes: number;
  readonly milliseconds: number;
}

/** In the order of `operatorsOf`; null where the kernel ran the operator as part of another. */
export type OperatorActuals = readonly (OperatorActual | null)[];

export const operatorsOf = ({ shared, root }: Pick<Fragment, "shared" | "root">): PlanNode[] =>
  [...shared.map(([, tree]) => tree), root].flatMap(nodesOf);
