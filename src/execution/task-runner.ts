import { setMaxListeners } from "node:events";
import { readFile } from "node:fs/promises";
import { unlessAborted } from "../config/abort.ts";
import { reportFailure } from "../config/background-failures.ts";
import { PieceFetcher } from "../exchange/fetcher.ts";
import type { LocalPiece } from "../exchange/pieces.ts";
import type { Spool } from "../exchange/spool.ts";
import { arrayBitsFor } from "../kernel/array-aggregates.ts";
import type { Kernel } from "../kernel/kernel.ts";
import { operatorActuals } from "../kernel/profile.ts";
import { accumulates } from "../plan/aggregates.ts";
import type { Fragment, OperatorActuals } from "../plan/fragment.ts";
import { operatorsOf } from "../plan/fragment.ts";
import type { Catalogs } from "../spi/catalog.ts";
import { present, SkeinError } from "../types/errors.ts";
import type { ClusterClient } from "../wire/cluster-client.ts";
import type { PieceRequest, Task, TaskResult, TaskService } from "../wire/tasks.ts";
import { MemoryGuard } from "./memory-guard.ts";
import { openInputs } from "./task-inputs.ts";
import type { RowSink } from "./task-outputs.ts";
import { produceOutput } from "./task-outputs.ts";

/** What a node holds for one run of one plan. */
interface Execution {
  readonly controller: AbortController;
  readonly running: Set<Promise<unknown>>;
  /** Made when the first piece is wanted. */
  pieces?: PieceFetcher;
  hasFolder?: boolean;
  /** Set once it is being released. */
  released?: Promise<void>;
}

const GIVEN_UP = new SkeinError("SERVER_SHUTTING_DOWN", "it has given up the query's tasks");

/** Runs tasks on this node's kernel: on a worker any task, and on the coordinator those that need no worker. */
export class TaskRunner implements TaskService {
  readonly spool: Spool;
  private readonly executions = new Map<string, Execution>();
  private readonly kernel: Kernel;
  private readonly catalogs: Catalogs;
  private readonly client: ClusterClient;
  private readonly memory: MemoryGuard;

  constructor(kernel: Kernel, catalogs: Catalogs, spool: Spool, client: ClusterClient) {
    this.kernel = kernel;
    this.catalogs = catalogs;
    this.spool = spool;
    this.client = client;
    this.memory = new MemoryGuard(kernel);
  }

  get heldExecutions(): string[] {
    return [...this.executions.keys()];
  }

  async run(task: Task, signal: AbortSignal, sink?: RowSink): Promise<TaskResult> {
    // An execution that gave this worker up may have taken it back, for want of others.
    const released = this.executions.get(task.execution)?.released;
    if (released) await released;
    signal.throwIfAborted();
    const execution = this.executions.get(task.execution) ?? this.begin(task.execution);
    const either = AbortSignal.any([signal, execution.controller.signal]);
    setMaxListeners(0, either);
    const work = this.attempt(task, execution, either, sink);
    execution.running.add(work);
    return work.finally(() => execution.running.delete(work));
  }

  /** Brings pieces to this node, which need not have run a task of the execution. */
  fetch(id: string, request: PieceRequest): Promise<LocalPiece[]> {
    return this.fetchFor(id, this.executions.get(id) ?? this.begin(id), request);
  }

  private fetchFor(id: string, execution: Execution, request: PieceRequest): Promise<LocalPiece[]> {
    this.prepareFolder(id, execution);
    execution.pieces ??= new PieceFetcher(this.spool, this.client, id, execution.controller.signal);
    return execution.pieces.fetch(request);
  }

  discard(execution: string, output: string): Promise<void> {
    this.executions.get(execution)?.pieces?.forget(output);
    return this.spool.discard(execution, output);
  }

  async release(id: string): Promise<void> {
    const execution = this.executions.get(id);
    if (!execution) return;
    execution.released ??= this.end(id, execution).finally(() => this.executions.delete(id));
    return execution.released;
  }

  private async end(id: string, execution: Execution): Promise<void> {
    execution.controller.abort(GIVEN_UP);
    // Each task reports its own failure.
    await Promise.allSettled(execution.running);
    await execution.pieces?.waitUntilIdle();
    if (execution.hasFolder) await this.spool.remove(id);
  }

  private begin(id: string): Execution {
    const controller = new AbortController();
    setMaxListeners(0, controller.signal);
    const execution: Execution = { controller, running: new Set() };
    this.executions.set(id, execution);
    return execution;
  }

  private prepareFolder(id: string, execution: Execution): void {
    if (!execution.hasFolder) this.spool.prepare(id);
    execution.hasFolder = true;
  }

  private async attempt(
    task: Task,
    execution: Execution,
    signal: AbortSignal,
    sink: RowSink | undefined,
  ): Promise<TaskResult> {
    const { queryId, fragment, environment, partitions, memoryBytes } = task;
    const context = { queryId, environment, partitions, signal, executionSignal: execution.controller.signal };
    if (!sink || task.profiles) this.prepareFolder(task.execution, execution);
    const { leaves, verify, diagnose } = await unlessAborted(
      openInputs(task, this.catalogs, context, (request) => this.fetchFor(task.execution, execution, request)),
      signal,
    );
    const isProfiled = task.profiles && fragment.output.kind !== "write";
    const profileFile = isProfiled ? this.spool.pathOf(task.execution, `${task.name}.json`) : undefined;
    const options = {
      profileFile,
      memoryBytes,
      keepsFooters: task.inputs.length === 0,
      arrayBits: arrayBitsFor(fragment, leaves, this.kernel.threads, memoryBytes),
    };
    let hasSent = false;
    const send: RowSink = (rows) => {
      hasSent = true;
      return present(sink)(rows);
    };
    const guarded = {
      limit: memoryBytes,
      accumulates: operatorsOf(fragment).some(
        (node) => node.kind === "recursion" || (node.kind === "aggregate" && node.calls.some(accumulates)),
      ),
      canRetry: () => !hasSent,
    };
    try {
      const result = await this.memory.run(guarded, signal, (signal) => {
        const { kernel, catalogs, spool } = this;
        const inputs = { fragment, leaves, environment };
        const run = {
          kernel,
          catalogs,
          spool,
          inputs,
          context: { ...context, signal },
          options: { ...options, signal },
        };
        return produceOutput(task, run, sink && send);
      });
      await verify();
      return profileFile ? { ...result, operators: await readActuals(fragment, profileFile) } : result;
    } catch (error) {
      if (!signal.aborted) await verify();
      if (error instanceof SkeinError && mayBeUnreadable(error) && !signal.aborted) await diagnose();
      throw error;
    }
  }
}

/** A task has done its work even if its profile cannot be read. */
async function readActuals(fragment: Fragment, file: string): Promise<OperatorActuals | undefined> {
  try {
    return operatorActuals(fragment, await readFile(file, "utf8"));
  } catch (error) {
    await reportFailure("reading a task's profile")(error);
    return undefined;
  }
}

const mayBeUnreadable = ({ errorName }: SkeinError): boolean =>
  ["CORRUPT_FILE", "STORAGE_ERROR", "GENERIC_INTERNAL_ERROR"].includes(errorName);
