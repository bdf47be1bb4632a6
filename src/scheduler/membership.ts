import { EventEmitter, once, setMaxListeners } from "node:events";
import { LRUCache } from "lru-cache";
import { reportFailure } from "../config/background-failures.ts";
import { formatDuration } from "../config/units.ts";
import { SkeinError } from "../types/errors.ts";
import type { NodeRecord } from "../types/query-records.ts";
import { HEARTBEAT_INTERVAL_MS, NodeLost } from "../wire/cluster-client.ts";
import type { TaskService } from "../wire/tasks.ts";

export interface WorkerNode {
  readonly id: string;
  readonly uri: string | undefined;
  readonly memoryBytes: number;
  readonly threads: number;
  readonly tasks: TaskService;
  /** Whether its address refuses connections, as that of a process that has ended does. Never rejects. */
  readonly isGone?: () => Promise<boolean>;
  /** Aborts when the node starts to shut down. */
  readonly leaving: AbortSignal;
  /** Aborts when the node is dropped. */
  readonly lost: AbortSignal;
  /** The executions that were given this node and have not ended. */
  readonly executions: Set<string>;
}

interface Member {
  readonly node: WorkerNode;
  readonly controller: AbortController;
  readonly leaving: AbortController;
  draining: boolean;
  /** Heartbeats since its last. They are counted, not timed, so that a pause of the coordinator's own drops nobody. */
  missed: number;
}

export type WorkerDetails = Omit<WorkerNode, "lost" | "leaving" | "executions">;

const MAX_MISSED_HEARTBEATS = 15;
/** From this many on, a worker counts as silent, and its address is tried. */
const SILENT_HEARTBEATS = 3;
const MAX_LOST_NODES = 1000;
const WAIT_FOR_WORKERS_MS = 30_000;

const resourcesOf = ({ threads, memoryBytes }: WorkerNode): NodeRecord["resources"] => ({ threads, memoryBytes });

/** The workers that have announced themselves, and the failure detector that drops them. */
export class Membership {
  /** The coordinator's own id, and its address once it listens. */
  readonly id: string;
  uri: string | undefined;
  private readonly members = new Map<string, Member>();
  private readonly lost = new LRUCache<string, NodeRecord>({ max: MAX_LOST_NODES });
  private readonly arrivals = new EventEmitter().setMaxListeners(0);
  private readonly detector = setInterval(() => this.dropSilent(), HEARTBEAT_INTERVAL_MS).unref();

  constructor(id: string) {
    this.id = id;
  }

  /** Those that take new queries, in an order that stays the same, so that a partition finds its files cached. */
  get active(): WorkerNode[] {
    return [...this.members.values()]
      .flatMap(({ node, draining }) => (draining ? [] : [node]))
      .sort((a, b) => (a.id < b.id ? -1 : 1));
  }

  get workerCount(): number {
    return this.active.length;
  }

  /** With the latest of those that were lost. */
  list(): NodeRecord[] {
    const workers = [...this.members.values()].filter(({ node }) => node.id !== this.id);
    const own = this.members.get(this.id)?.node;
    return [
      { id: this.id, uri: this.uri, isCoordinator: true, state: "active", resources: own && resourcesOf(own) },
      ...workers.map(
        ({ node, draining, missed }): NodeRecord => ({
          id: node.id,
          uri: node.uri,
          isCoordinator: false,
          state: draining ? "shutting_down" : "active",
          isSilent: missed >= SILENT_HEARTBEATS,
          resources: resourcesOf(node),
        }),
      ),
      ...this.lost.values(),
    ];
  }

  has(id: string): boolean {
    return this.members.has(id);
  }

  /** Admits the node, or notes that it is still there. */
  recordHeartbeat(joining: WorkerDetails, draining = false): WorkerNode {
    let member = this.members.get(joining.id);
    if (!member) {
      for (const { node } of this.members.values())
        if (node.uri === joining.uri) this.drop(node.id, "another worker has its address");
      const controller = new AbortController();
      const leaving = new AbortController();
      setMaxListeners(0, controller.signal, leaving.signal);
      member = {
        node: { ...joining, lost: controller.signal, leaving: leaving.signal, executions: new Set() },
        controller,
        leaving,
        draining,
        missed: 0,
      };
      this.members.set(joining.id, member);
      this.lost.delete(joining.id);
      this.arrivals.emit("arrival");
    }
    Object.assign(member, { draining, missed: 0 });
    if (draining) member.leaving.abort();
    if (draining && member.node.executions.size === 0) this.remove(joining.id, "it has shut down");
    return member.node;
  }

  /** If the node is alive after all, its next heartbeat admits it again. */
  drop(id: string, cause: string): void {
    if (id === this.id || !this.has(id)) return;
    void reportFailure("worker", { worker: id })(cause);
    this.markLost(id, cause);
  }

  /** Drops a node whose loss the caller reports. */
  markLost(id: string, cause: string): void {
    if (!this.has(id)) return;
    this.lost.set(id, {
      id,
      uri: this.members.get(id)?.node.uri,
      isCoordinator: false,
      state: "inactive",
      lostAt: Date.now(),
      cause,
    });
    this.remove(id, cause);
  }

  async waitForWorkers(count: number, signal: AbortSignal): Promise<void> {
    while (this.workerCount < count)
      await once(this.arrivals, "arrival", { signal }).catch(() => signal.throwIfAborted());
  }

  /** The active workers, after waiting a while for one if there is none. */
  async requireWorkers(signal: AbortSignal): Promise<WorkerNode[]> {
    if (this.workerCount > 0) return this.active;
    const patience = new AbortController();
    const reason = `No worker has joined the coordinator in ${formatDuration(WAIT_FOR_WORKERS_MS)}. Start one with skein worker`;
    const timer = setTimeout(() => patience.abort(new SkeinError("NO_NODES_AVAILABLE", reason)), WAIT_FOR_WORKERS_MS);
    await this.waitForWorkers(1, AbortSignal.any([signal, patience.signal])).finally(() => clearTimeout(timer));
    return this.active;
  }

  close(): void {
    clearInterval(this.detector);
  }

  private remove(id: string, cause: string): void {
    const member = this.members.get(id);
    this.members.delete(id);
    member?.controller.abort(new NodeLost(id, cause));
  }

  private dropSilent(): void {
    for (const [id, member] of this.members) {
      if (id === this.id) continue;
      member.missed++;
      if (member.missed > MAX_MISSED_HEARTBEATS) this.drop(id, "its heartbeats have stopped");
      else if (member.missed >= SILENT_HEARTBEATS) void this.dropIfGone(member);
    }
  }

  /** An idle worker has no connection that its death would close. One that is only slow still accepts them. */
  private async dropIfGone(member: Member): Promise<void> {
    const isGone = await member.node.isGone?.();
    if (isGone && member.missed >= SILENT_HEARTBEATS && !member.node.lost.aborted)
      this.drop(member.node.id, "its address refuses connections");
  }
}
