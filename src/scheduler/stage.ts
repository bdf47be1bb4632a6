import type { TaskOutput } from "../exchange/outputs.ts";
import { isDurable, NO_NODE, OutputIndex } from "../exchange/outputs.ts";
import { bytesOf, rowsOf } from "../exchange/pieces.ts";
import type { RoutedStage } from "../exchange/routing.ts";
import type { PlannedStage } from "../optimizer/stages/stage-planner.ts";
import type { OperatorActuals, StageOutcome } from "../plan/fragment.ts";
import { mergeOutcomes, operatorsOf } from "../plan/fragment.ts";
import type { Remote } from "../plan/nodes.ts";
import { present } from "../types/errors.ts";
import type { StageRecord } from "../types/query-records.ts";
import type { TaskResult } from "../wire/tasks.ts";
import type { TaskWork } from "./task-work.ts";

/** A stage's tasks, and what they wrote. */
export interface FinishedStage extends PlannedStage {
  readonly results: readonly TaskResult[];
  readonly bytes: number;
  readonly milliseconds: number;
}

export interface StageTask {
  readonly index: number;
  readonly work: TaskWork;
  attempts: number;
  /** Of the attempt that counts. */
  result?: TaskResult;
  output?: TaskOutput;
  /** Set while a lost output is being made again. */
  rerun?: Promise<void>;
}

/** A task's pieces travel with its reply if together they are no larger than this. */
const MAX_INLINE_TASK_BYTES = 48 * 2 ** 10;
/** Beyond this, a stage's tiny pieces stay on their workers too, as each reader would be sent so many. */
const MAX_INLINE_STAGE_BYTES = 2 * 2 ** 20;
/** In a larger cluster, each task's rows for each partition would grow with the square of its size. */
const MAX_DETAILED_PARTITIONS = 64;

/** A fragment as it runs: its tasks, their outputs, and which of those have been lost. */
export class Stage implements RoutedStage {
  readonly planned: PlannedStage;
  readonly sources: readonly { readonly remote: Remote; readonly stage: Stage }[];
  /** In the order of their start. Those of a result leave when their rows have been sent. */
  readonly tasks = new Set<StageTask>();
  readonly lost = new Set<StageTask>();
  /** These count every attempt that finished. So they are estimates, but a partition without rows has none. */
  readonly partitionRows: number[];
  readonly partitionBytes: number[];
  rows = 0;
  bytes = 0;
  /** What exchanges have sent to its tasks. */
  receivedBytes = 0;
  /** Of each task that has finished, if the stage is profiled for its sizes. */
  readonly actuals: (OperatorActuals | undefined)[] = [];
  isCounted = false;
  /** Its readers may get a lost task's rows from a second attempt, and those of others from the first. */
  isRepeatable: boolean;
  /** Its outcome is known, and others may have acted on it. */
  isFinished = false;
  /** It is profiled from its first task on. */
  isLarge = false;
  milliseconds = 0;
  record: StageRecord | undefined;
  private started = 0;
  private inlineBytes = 0;
  private routing: OutputIndex | undefined;

  constructor(planned: PlannedStage, stages: ReadonlyMap<number, Stage>, partitions: number, isRepeatable: boolean) {
    this.planned = planned;
    this.isRepeatable = isRepeatable;
    const remotes = operatorsOf(planned.fragment).filter((node) => node.kind === "remote");
    const distinct = new Map(remotes.map((remote) => [`${remote.stage} ${remote.delivery}`, remote]));
    this.sources = [...distinct.values()].map((remote) => ({ remote, stage: present(stages.get(remote.stage)) }));
    // Slices go by the order of a piece's rows, which no second attempt keeps.
    for (const { remote, stage } of this.sources) if (remote.delivery === "slices") stage.isRepeatable = false;
    this.partitionRows = new Array(this.rangeCount ?? partitions).fill(0);
    this.partitionBytes = new Array(this.rangeCount ?? partitions).fill(0);
  }

  get isRepartition(): boolean {
    return this.planned.fragment.output.kind === "repartition";
  }

  get isSorted(): boolean {
    const { output } = this.planned.fragment;
    return output.kind === "spool" && output.orderBy !== undefined;
  }

  get rangeCount(): number | undefined {
    const { output } = this.planned.fragment;
    return output.kind === "repartition" ? output.ranges?.count : undefined;
  }

  get index(): OutputIndex {
    this.routing ??= new OutputIndex(
      [...this.tasks].flatMap((task) => (this.lost.has(task) ? [] : (task.output ?? []))),
      this.isRepartition,
    );
    return this.routing;
  }

  addTask(work: TaskWork): StageTask {
    const task = { index: this.started++, work, attempts: 0 };
    this.tasks.add(task);
    return task;
  }

  /** How much a task may send with its reply, while so many run at once. A result's one reader takes its pieces at once. */
  inlineAllowance(lanes: number): number {
    if (this.planned.fragment.output.kind === "client") return MAX_INLINE_TASK_BYTES;
    return Math.min(
      MAX_INLINE_TASK_BYTES,
      Math.max(0, Math.floor((MAX_INLINE_STAGE_BYTES - this.inlineBytes) / lanes)),
    );
  }

  accept(task: StageTask, name: string, node: TaskOutput["node"], { partitions, inline, ...result }: TaskResult): void {
    const { partition } = task.work;
    const { rows, isStored } = result;
    if (inline) this.inlineBytes += result.bytes;
    if (!this.isFinished) this.count(partition, result, partitions);
    if (this.isCounted) this.actuals.push(result.operators);
    const partitionRows = partitions && partitions.rows.length <= MAX_DETAILED_PARTITIONS ? partitions.rows : undefined;
    task.result = result;
    task.output = result.bytes === 0 ? undefined : { name, node, partition, rows, inline, isStored, partitionRows };
    this.lost.delete(task);
    this.routing = undefined;
  }

  /** Notes that the node's pieces are gone. */
  lose(node: string): void {
    for (const task of this.tasks) {
      if (task.output?.node.id !== node) continue;
      if (isDurable(task.output)) task.output = { ...task.output, node: NO_NODE };
      else this.lost.add(task);
      this.routing = undefined;
    }
  }

  /** The lost tasks whose rows a reader of this partition needs. */
  lostFor({ delivery }: Remote, partition: number): StageTask[] {
    const readsAll = this.isRepartition || delivery !== "own";
    return [...this.lost].filter(({ work }) => readsAll || work.partition === partition);
  }

  outcome(): StageOutcome {
    const { columns, output } = this.planned.fragment;
    const { results, bytes } = this.summary();
    const merged = mergeOutcomes(
      results.flatMap((result) => (result.columns ? [result.columns] : [])),
      columns.map(({ type }) => type),
    );
    return {
      rows: rowsOf(results),
      bytes,
      columns: new Map(columns.map(({ id }, position) => [id, present(merged[position])])),
      partitionRows: this.isRepartition ? this.partitionRows : undefined,
      samples: output.kind === "sample" ? results.map(({ rows, sample = [] }) => ({ rows, keys: sample })) : undefined,
    };
  }

  summary(): FinishedStage {
    const results = [...this.tasks].flatMap(({ result }) => result ?? []);
    return { ...this.planned, results, bytes: bytesOf(results), milliseconds: this.milliseconds };
  }

  private count(own: number, { rows, bytes }: TaskResult, partitions: TaskResult["partitions"]): void {
    const { partitionRows, partitionBytes } = this;
    const sizes = partitions ?? { rows: [rows], bytes: [bytes] };
    const first = partitions ? 0 : own;
    for (let index = 0; index < sizes.rows.length; index++) {
      partitionRows[first + index] = (partitionRows[first + index] ?? 0) + (sizes.rows[index] ?? 0);
      partitionBytes[first + index] = (partitionBytes[first + index] ?? 0) + (sizes.bytes[index] ?? 0);
    }
    this.rows += rows;
    this.bytes += bytes;
  }
}

/** Whether all that the stage reads could be had again after any worker's loss, and be the same. */
export function hasRecoverableInputs({ sources }: Stage, known = new Map<Stage, boolean>()): boolean {
  return sources.every(({ stage }) => {
    const isKept = (): boolean => [...stage.tasks].every(({ output }) => !output || isDurable(output));
    const isRecoverable = known.get(stage) ?? (isKept() || (stage.isRepeatable && hasRecoverableInputs(stage, known)));
    known.set(stage, isRecoverable);
    return isRecoverable;
  });
}
