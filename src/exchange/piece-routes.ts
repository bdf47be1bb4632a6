import { open } from "node:fs/promises";
import type { FastifyInstance } from "fastify";
import type { Spool } from "./spool.ts";

const SEND_BUFFER_BYTES = 2 ** 20;

/** Serves a node's pieces to the `PieceFetcher` of other nodes. */
export function servePieces(routes: FastifyInstance, spool: () => Spool): void {
  routes.get<{ Params: { execution: string; "*": string } }>(
    "/executions/:execution/pieces/*",
    async ({ params }, reply) => {
      const file = await open(spool().pathOf(params.execution, params["*"]));
      const { size } = await file.stat();
      reply.header("content-length", size).type("application/octet-stream");
      // With an end, no buffer is larger than what is left to read.
      return reply.send(file.createReadStream({ highWaterMark: SEND_BUFFER_BYTES, end: size - 1 }));
    },
  );
}
