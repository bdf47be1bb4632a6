import { createHash, randomUUID } from "node:crypto";
import { LRUCache } from "lru-cache";
import type { ClusterStatus, NodeSummary, TaskCounts } from "../../client/monitoring-messages.ts";
import type { Coordinator } from "../../coordinator/coordinator.ts";
import type { Query } from "../../coordinator/query.ts";
import type { NodeRecord, TaskRecord } from "../../types/query-records.ts";

const MAX_COUNTED_NODES = 10_000;
/** Another coordinator's commits come without notice, so tables count as changed this often. */
const PEER_CHANGE_MS = 5000;

const NO_TASKS: Readonly<TaskCounts> = { running: 0, finished: 0, failed: 0, milliseconds: 0 };

function countTask(counts: TaskCounts, { state, createdAt, endedAt = Date.now() }: TaskRecord): void {
  if (state === "RUNNING") counts.running++;
  if (state === "FINISHED") counts.finished++;
  if (state === "FAILED") counts.failed++;
  counts.milliseconds += endedAt - createdAt;
}

function statusOf({ state, isSilent }: NodeRecord): NodeSummary["status"] {
  if (state === "inactive") return "lost";
  if (isSilent) return "silent";
  return state === "shutting_down" ? "draining" : "active";
}

/** Follows a coordinator's queries, to tell the console what its workers have done and when tables have changed. */
export class ClusterMonitor {
  private readonly coordinator: Coordinator;
  /** Of the queries that have ended, by node. */
  private readonly counts = new LRUCache<string, TaskCounts>({ max: MAX_COUNTED_NODES });
  /** Random, since a counter would tell every user how much others write. */
  private writeMark: string | undefined;

  constructor(coordinator: Coordinator) {
    this.coordinator = coordinator;
    coordinator.observers.push((query) => this.observe(query));
  }

  status(): ClusterStatus {
    const { nodes, hasPeers } = this.coordinator;
    const workers = nodes.active.map(({ id }) => id);
    this.writeMark ??= randomUUID();
    const causes = [this.writeMark, hasPeers && Math.floor(Date.now() / PEER_CHANGE_MS), ...workers];
    return {
      workers,
      silentWorkers: nodes.list().filter(({ state, isSilent }) => state === "active" && isSilent).length,
      tablesVersion: createHash("sha256").update(causes.join()).digest("base64url"),
    };
  }

  nodes(): NodeSummary[] {
    const nodes = new Map<string, NodeSummary>();
    for (const node of this.coordinator.nodes.list()) {
      const { state: _state, isSilent: _isSilent, ...shown } = node;
      nodes.set(node.id, { ...shown, status: statusOf(node), tasks: { ...(this.counts.peek(node.id) ?? NO_TASKS) } });
    }
    const running = this.coordinator.queries().filter(({ endedAt, isLookup }) => endedAt === undefined && !isLookup);
    for (const task of running.flatMap(({ tasks }) => tasks)) {
      const node = nodes.get(task.nodeId);
      if (node) countTask(node.tasks, task);
    }
    return [...nodes.values()];
  }

  private observe({ isUpdate, isLookup, tasks }: Query): void {
    if (isUpdate) this.writeMark = undefined;
    if (isLookup) return;
    for (const task of tasks) {
      const counts = this.counts.get(task.nodeId) ?? { ...NO_TASKS };
      countTask(counts, task);
      // One that its query no longer needed may still be stopping.
      counts.running = 0;
      this.counts.set(task.nodeId, counts);
    }
  }
}
