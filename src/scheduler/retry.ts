/** The retry policy: which failures of a plan lead to another attempt, and how many. */
import { isStoredTable } from "../optimizer/exchanges/placement.ts";
import { nodesOf, treesOf } from "../plan/traversal.ts";
import { SkeinError } from "../types/errors.ts";
import { NodeLost } from "../wire/cluster-client.ts";
import { Execution, type ExecutionHost, type ExecutionRequest } from "./execution.ts";
import type { FinishedStage } from "./stage.ts";

const MAX_ATTEMPTS = 8;

/**
 * Runs the plan, and retries it when a worker is lost or a source's snapshot could not be kept. A worker holds pieces of
 * nearly every stage, so all stages are redone, and no task ever reads the output of two attempts.
 */
export async function executeWithRetries(host: ExecutionHost, request: ExecutionRequest): Promise<FinishedStage[]> {
  const { plan, planning } = request.plan;
  const needsWorkers = plan.target !== undefined || treesOf(plan).flatMap(nodesOf).some(isStoredTable);
  let hasConflicted = false;
  for (let attempt = 1; ; attempt++) {
    const workers = needsWorkers ? await host.nodes.requireWorkers(request.context.signal) : [];
    try {
      return await new Execution(host, request, workers.slice(0, planning.workers)).run(hasConflicted);
    } catch (error) {
      if (attempt === MAX_ATTEMPTS) throw error;
      if (error instanceof NodeLost) host.nodes.drop(error.node, error.reason);
      else if (error instanceof SkeinError && error.errorName === "TRANSACTION_CONFLICT") hasConflicted = true;
      else throw error;
    }
  }
}
