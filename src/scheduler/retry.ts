/** The retry policy: which failures of a plan lead to another attempt, and how many. */

import { isStoredTable } from "../optimizer/exchanges/placement.ts";
import { nodesOf, treesOf } from "../plan/traversal.ts";
import { OutputUnreachable } from "../wire/cluster-client.ts";
import { Execution, type ExecutionHost, type ExecutionRequest, isRetried } from "./execution.ts";
import type { FinishedStage } from "./stage.ts";

const MAX_ATTEMPTS = 8;

/**
 * Runs the plan, and starts it over when a source's snapshot could not be kept, or when a lost worker held rows that a
 * second attempt might not give again. `attempts.ts` recovers from any other loss.
 */
export async function executeWithRetries(host: ExecutionHost, request: ExecutionRequest): Promise<FinishedStage[]> {
  const { plan, planning } = request.plan;
  const needsWorkers = plan.target !== undefined || treesOf(plan).flatMap(nodesOf).some(isStoredTable);
  let hasConflicted = false;
  // They still answer the coordinator and so stay in the cluster, but would fail each attempt in the same way.
  const unreachable = new Set<string>();
  for (let attempt = 1; ; attempt++) {
    const all = needsWorkers ? await host.nodes.requireWorkers(request.context.signal) : [];
    const reachable = all.filter(({ id }) => !unreachable.has(id));
    const workers = reachable.length > 0 ? reachable : all;
    try {
      return await new Execution(host, request, workers.slice(0, planning.workers)).run(hasConflicted);
    } catch (error) {
      if (attempt === MAX_ATTEMPTS || !isRetried(error)) throw error;
      if (error instanceof OutputUnreachable) unreachable.add(error.node);
      hasConflicted ||= error.errorName === "TRANSACTION_CONFLICT";
    }
  }
}
