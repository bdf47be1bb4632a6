import { open } from "node:fs/promises";
import type { FastifyInstance } from "fastify";
import type { TaskRunner } from "../execution/task-runner.ts";
import { asSkeinError, SkeinError, StorageUnreachable } from "../types/errors.ts";
import { HEARTBEAT_INTERVAL_MS, NodeLost } from "../wire/cluster-client.ts";
import type { Task, TaskReply } from "../wire/tasks.ts";

/** A task carries its plan and its splits; the plan of the largest statement is far smaller than this. */
const MAX_TASK_BYTES = 500 * 2 ** 20;
const SEND_BUFFER_BYTES = 2 ** 20;

type Params = { execution: string; "*": string };

/** What other nodes may ask of a worker. `runner` throws while the worker has no catalogs. */
export function taskRoutes(routes: FastifyInstance, runner: () => TaskRunner): void {
  // The request stays open while the task runs, so closing it cancels the task, and so does the coordinator's death.
  routes.post<{ Body: Task }>("/tasks", { bodyLimit: MAX_TASK_BYTES }, async (request, reply) => {
    const tasks = runner();
    const caller = new AbortController();
    const response = reply.hijack().raw.setHeader("content-type", "application/json");
    response.once("close", () => caller.abort(new SkeinError("USER_CANCELED", "The task was canceled")));
    const pulse = setInterval(() => response.write(" "), HEARTBEAT_INTERVAL_MS);
    const outcome = await tasks.run(request.body, caller.signal).then(
      (result): TaskReply => ({ result }),
      (error): TaskReply => {
        const { errorName, reason } = asSkeinError(error);
        if (errorName === "GENERIC_INTERNAL_ERROR") request.log.error(error);
        const lostNode = error instanceof NodeLost ? error.node : undefined;
        const isUnfit = error instanceof StorageUnreachable || errorName === "SERVER_SHUTTING_DOWN";
        return { failure: { errorName, reason, lostNode, isUnfit } };
      },
    );
    clearInterval(pulse);
    response.end(JSON.stringify(outcome));
  });

  routes.get<{ Params: Params }>("/executions/:execution/pieces/*", async ({ params }, reply) => {
    const file = await open(runner().spool.pathOf(params.execution, params["*"]));
    const { size } = await file.stat();
    reply.header("content-length", size).type("application/octet-stream");
    // With an end, no buffer is larger than what is left to read.
    return reply.send(file.createReadStream({ highWaterMark: SEND_BUFFER_BYTES, end: size - 1 }));
  });

  routes.delete<{ Params: Params }>("/executions/:execution", async ({ params }) => {
    await runner().release(params.execution);
    return {};
  });
}
