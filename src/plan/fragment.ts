import { present } from "../types/errors.ts";
import type { SqlType } from "../types/sql-type.ts";
import type { Column, ColumnId, Expression } from "./expression.ts";
import type { PlanNode, Remote, SortKey, WriteTarget } from "./nodes.ts";
import { nodesOf } from "./traversal.ts";

/** How a client gets each row: as a JSON array of Trino's protocol, or as a line of PostgreSQL's COPY. */
export type RowEncoding = "trino" | "postgres";

/** What follows each row in a piece of a result, before its line break. So Trino's rows can go into a page as they are. */
export const ROW_SUFFIXES: Readonly<Record<RowEncoding, string>> = { trino: ",", postgres: "" };

/** Cuts an order into consecutive parts. */
export interface Ranges {
  readonly orderBy: readonly SortKey[];
  readonly count: number;
  /** Gives a row's range, from 0. */
  readonly number: Expression;
}

/** Where a fragment's rows go. */
export type FragmentOutput =
  /** Each task writes a piece for each partition, or for each range. */
  | { readonly kind: "repartition"; readonly keys: readonly Expression[]; readonly ranges?: Ranges }
  /** Each task writes one piece. Who reads it is decided when its size is known. Sorted pieces are read in turn. */
  | { readonly kind: "spool"; readonly orderBy?: readonly SortKey[] }
  /** Each task counts its rows, and reports the sort keys of `size` of them. */
  | { readonly kind: "sample"; readonly key: Expression; readonly size: number }
  /** Each task encodes its rows in this order. With several, their ranges in turn are the result. */
  | { readonly kind: "client"; readonly orderBy: readonly SortKey[] }
  /** Each task hands its rows to the table's writer in this order. */
  | { readonly kind: "write"; readonly target: WriteTarget; readonly orderBy: readonly SortKey[] };

/** A part of a plan without exchanges. At run time it is a stage, and its tasks are one kernel statement each. */
export interface Fragment {
  readonly id: number;
  readonly root: PlanNode;
  readonly columns: readonly Column[];
  /** One task on the coordinator, one on any worker, or at least one for each partition. */
  readonly tasks: "coordinator" | "single" | "partitioned";
  readonly output: FragmentOutput;
  /** Shared subplans that run inside the fragment's own statement, by id. */
  readonly shared: readonly (readonly [number, PlanNode])[];
  /** About how many rows each task gives to its largest grouping. */
  readonly groupedRows?: number;
  /** About how many bytes a row of its output has. */
  readonly rowBytes?: number;
  /** Its pieces are mostly texts that repeat. */
  readonly hasDictionaries?: boolean;
  /** It is expected to give few rows, and costs little to run again if it does not. Only the coordinator's own task is told. */
  readonly isLookup?: boolean;
}

/** A column with more values than this in a row group of a piece is written out. */
export const MAX_DICTIONARY_VALUES = 8192;

/** The most pieces that a stage writes, if it has one task for each partition. */
export const countPieces = ({ tasks, output }: Pick<Fragment, "tasks" | "output">, partitions: number): number =>
  (tasks === "partitioned" ? partitions : 1) * (output.kind === "repartition" ? partitions : 1);

/** What was written of one column. Bounds are known for whole numbers and dates. */
export interface ColumnOutcome {
  /** Unknown if it was compressed, or could have a dictionary. */
  readonly bytes?: number;
  readonly min?: string;
  readonly max?: string;
}

/** What several files, or tasks, wrote of each column between them. */
export function mergeOutcomes(
  parts: readonly (readonly ColumnOutcome[])[],
  types: readonly SqlType[],
): ColumnOutcome[] {
  return types.map((type, position) => {
    const isBefore = (a: string, b: string): boolean => (type.kind === "date" ? a < b : BigInt(a) < BigInt(b));
    const own = parts.map((columns) => present(columns[position]));
    const sizes = own.flatMap((part) => part.bytes ?? []);
    const bytes = sizes.length === own.length ? sizes.reduce((sum, size) => sum + size, 0) : undefined;
    const bounds = own.flatMap(({ min, max }) => [min, max]);
    if (bounds.length === 0 || !bounds.every((bound) => bound !== undefined)) return { bytes };
    return {
      bytes,
      min: bounds.reduce((a, b) => (isBefore(a, b) ? a : b)),
      max: bounds.reduce((a, b) => (isBefore(a, b) ? b : a)),
    };
  });
}

/** What the tasks of a stage wrote between them. */
export interface StageOutcome {
  readonly rows: number;
  readonly bytes: number;
  readonly columns: ReadonlyMap<ColumnId, ColumnOutcome>;
  /** Set for a stage that repartitions. */
  readonly partitionRows?: readonly number[];
  /** Set for a stage that samples: one for each task. */
  readonly samples?: readonly Sample[];
}

export interface Sample {
  /** How many rows it was drawn from. */
  readonly rows: number;
  /** Sort keys in hexadecimal, which compare as the rows do. */
  readonly keys: readonly string[];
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

/** Reads the fragment's pieces, each task its own. */
export function remoteOf({ id, columns }: Fragment, distribution: Remote["distribution"]): Remote {
  return {
    kind: "remote",
    stage: id,
    fields: columns.map((column) => ({ column, source: column })),
    distribution,
    delivery: "own",
  };
}
