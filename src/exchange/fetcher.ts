import { createWriteStream, writeFileSync } from "node:fs";
import { pipeline } from "node:stream/promises";
import { type ClusterClient, NodeLost } from "../wire/cluster-client.ts";
import type { PlacedPiece } from "../wire/tasks.ts";
import { type Spool, spoolUnwritable } from "./spool.ts";

const FETCH_BUFFER_BYTES = 2 ** 20;

/**
 * Brings the pieces of one execution into this node's spool. Tasks that read the same piece share one fetch. There is no
 * retry here: a failed fetch counts as a lost worker, which `scheduler/retry.ts` handles.
 */
export class PieceFetcher {
  private readonly fetches = new Map<string, Promise<string>>();
  private readonly spool: Spool;
  private readonly client: ClusterClient;
  private readonly execution: string;
  private readonly signal: AbortSignal;

  constructor(spool: Spool, client: ClusterClient, execution: string, signal: AbortSignal) {
    this.spool = spool;
    this.client = client;
    this.execution = execution;
    this.signal = signal;
  }

  /** The path of the piece on this node. */
  fetch(piece: PlacedPiece): Promise<string> {
    const path = this.fetches.get(piece.name) ?? this.download(piece);
    this.fetches.set(piece.name, path);
    return path;
  }

  /** A fetch that has failed has failed its tasks, which report it. */
  async waitUntilIdle(): Promise<void> {
    await Promise.allSettled(this.fetches.values());
  }

  private async download({ name, node, content }: PlacedPiece): Promise<string> {
    const { spool, execution, signal } = this;
    if (node.id === spool.nodeId) return spool.pathOf(execution, name);
    const file = spool.pathOf(execution, `copy-${name.replaceAll("/", "-")}`);
    try {
      if (content !== undefined) {
        writeFileSync(file, content, "base64");
        return file;
      }
      const body = await this.client.open("GET", node.uri ?? "", `/executions/${execution}/pieces/${name}`, signal);
      await pipeline(body, createWriteStream(file, { highWaterMark: FETCH_BUFFER_BYTES }));
      return file;
    } catch (error) {
      signal.throwIfAborted();
      const { syscall, message } = error as NodeJS.ErrnoException;
      if (syscall === "open" || (syscall?.startsWith("write") && /ENOSPC|EDQUOT/.test(message))) {
        throw spoolUnwritable(message);
      }
      throw new NodeLost(node.id, message);
    }
  }
}
