import { mkdirSync } from "node:fs";
import { readdir, rmdir, unlink } from "node:fs/promises";
import path from "node:path";
import { unlessMissing } from "../storage/local-files.ts";
import { SkeinError } from "../types/errors.ts";
import { LinkMeter } from "./link-meter.ts";
import type { OutputStore } from "./output-store.ts";
import type { PieceFile } from "./pieces.ts";

export const spoolUnwritable = (cause: string): SkeinError =>
  new SkeinError("GENERIC_INSUFFICIENT_RESOURCES", `Cannot write to the spool: ${cause}`);

/** Whether a copy failed at this node's own disk. */
export function isSpoolFailure(error: unknown): boolean {
  const { syscall, code } = error as NodeJS.ErrnoException;
  return syscall === "open" || code === "ENOSPC" || code === "EDQUOT";
}

export function rethrowSpoolFailure(error: Error): never {
  throw isSpoolFailure(error) ? spoolUnwritable(error.message) : error;
}

/** A node's pieces, on its own disk: those that its tasks wrote, and copies of those that they read. */
export class Spool {
  readonly nodeId: string;
  /** Set under `exchange.base-directories`. */
  readonly store: OutputStore | undefined;
  readonly link = new LinkMeter();
  private readonly root: string;
  /** By execution, and then by the output's name. An output is listed once it is whole. */
  private readonly outputs = new Map<string, Map<string, readonly PieceFile[]>>();

  constructor(root: string, nodeId: string, store?: OutputStore) {
    this.store = store;
    this.root = root;
    this.nodeId = nodeId;
  }

  /** Both names come from other nodes, so they are held to what Skein makes. */
  pathOf(execution: string, name = ""): string {
    if (!/^\w[\w-]*$/.test(execution) || !/^[\w-]*(\.\w+)?$/.test(name))
      throw new SkeinError("NOT_FOUND", "There is no such piece");
    return path.join(this.root, execution, name);
  }

  prepare(execution: string): void {
    const folder = this.pathOf(execution);
    try {
      mkdirSync(folder, { recursive: true });
    } catch (error) {
      throw spoolUnwritable((error as Error).message);
    }
  }

  publish(execution: string, output: string, pieces: readonly PieceFile[]): void {
    const outputs = this.outputs.get(execution) ?? new Map();
    this.outputs.set(execution, outputs.set(output, pieces));
  }

  /** The pieces of an output, or of one of its partitions. Undefined if this node does not hold it. */
  piecesOf(execution: string, output: string, partition?: number): readonly PieceFile[] | undefined {
    const pieces = this.outputs.get(execution)?.get(output);
    return partition === undefined ? pieces : pieces?.filter((piece) => piece.partition === partition);
  }

  async discard(execution: string, output: string): Promise<void> {
    const outputs = this.outputs.get(execution);
    const pieces = outputs?.get(output) ?? [];
    outputs?.delete(output);
    await Promise.all(pieces.map((piece) => unlink(piece.path).catch(unlessMissing)));
  }

  /** Its folder holds only files. A recursive `rm` would ask about each, which doubles the cost. */
  async remove(execution: string): Promise<void> {
    this.outputs.delete(execution);
    const folder = this.pathOf(execution);
    const names = (await readdir(folder).catch(unlessMissing)) ?? [];
    await Promise.all(names.map((name) => unlink(path.join(folder, name)).catch(unlessMissing)));
    await rmdir(folder).catch(unlessMissing);
  }
}
