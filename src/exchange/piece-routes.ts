import { open } from "node:fs/promises";
import type { FastifyInstance, FastifyReply } from "fastify";
import { unlessMissing } from "../storage/local-files.ts";
import { PIECE_COUNT_HEADER, PIECE_ROWS_HEADER } from "./fetcher.ts";
import type { Spool } from "./spool.ts";

const SEND_BUFFER_BYTES = 2 ** 20;

interface PieceRoute {
  Params: { execution: string; output: string; index: string };
  Querystring: { partition?: string };
}

/** Serves a node's pieces to the `PieceFetcher` of other nodes, which learns from the first how many there are. */
export function servePieces(routes: FastifyInstance, spool: () => Spool): void {
  routes.get<PieceRoute>("/executions/:execution/outputs/:output/:index", async ({ params, query }, reply) => {
    const partition = query.partition === undefined ? undefined : Number(query.partition);
    const pieces = spool().piecesOf(params.execution, params.output, partition);
    // A reader may still ask after the execution has ended, or has given this node up.
    const refuse = (): FastifyReply => reply.code(404).send(`There is no output ${params.output}`);
    if (!pieces) return refuse();
    const piece = pieces[Number(params.index)];
    reply.header(PIECE_COUNT_HEADER, pieces.length).type("application/octet-stream");
    if (!piece) return reply.send("");
    const file = await open(piece.path).catch(unlessMissing);
    if (!file) return refuse();
    reply.header("content-length", piece.bytes).header(PIECE_ROWS_HEADER, piece.rows);
    // With an end, no buffer is larger than what is left to read.
    return reply.send(file.createReadStream({ highWaterMark: SEND_BUFFER_BYTES, end: piece.bytes - 1 }));
  });
}
