import { createWriteStream, mkdirSync, writeFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import path from "node:path";
import { pipeline } from "node:stream/promises";
import { SkeinError } from "../types/errors.ts";
import { type ClusterClient, NodeLost } from "../wire/cluster-client.ts";
import type { PlacedPiece } from "../wire/tasks.ts";

const FETCH_BUFFER_BYTES = 2 ** 20;

const unwritable = (cause: string): SkeinError =>
  new SkeinError("GENERIC_INSUFFICIENT_RESOURCES", `Cannot write to the spool: ${cause}`);

/** A node's pieces, on its own disk: those that its tasks wrote, and copies of those that they read. */
export class Spool {
  private readonly root: string;
  private readonly nodeId: string;
  private readonly client: ClusterClient;

  constructor(root: string, nodeId: string, client: ClusterClient) {
    this.root = root;
    this.nodeId = nodeId;
    this.client = client;
  }

  /** Both names come from other nodes, so they are held to what Skein makes. */
  pathOf(execution: string, name = ""): string {
    if (!/^\w[\w-]*$/.test(execution) || !/^[\w=/-]*(\.\w+)?$/.test(name))
      throw new SkeinError("NOT_FOUND", "There is no such piece");
    return path.join(this.root, execution, name);
  }

  prepare(execution: string): void {
    const folder = this.pathOf(execution);
    try {
      mkdirSync(folder, { recursive: true });
    } catch (error) {
      throw unwritable((error as Error).message);
    }
  }

  /** Where the piece is on this node, once it has been fetched. */
  async fetch(execution: string, { name, node, content }: PlacedPiece, signal: AbortSignal): Promise<string> {
    if (node.id === this.nodeId) return this.pathOf(execution, name);
    const file = this.pathOf(execution, `copy-${name.replaceAll("/", "-")}`);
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
        throw unwritable(message);
      }
      throw new NodeLost(node.id, message);
    }
  }

  remove(execution: string): Promise<void> {
    return rm(this.pathOf(execution), { recursive: true, force: true });
  }
}
