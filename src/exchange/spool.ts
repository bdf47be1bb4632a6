import { mkdirSync } from "node:fs";
import { rm } from "node:fs/promises";
import path from "node:path";
import { SkeinError } from "../types/errors.ts";

export const spoolUnwritable = (cause: string): SkeinError =>
  new SkeinError("GENERIC_INSUFFICIENT_RESOURCES", `Cannot write to the spool: ${cause}`);

/** A node's pieces, on its own disk: those that its tasks wrote, and copies of those that they read. */
export class Spool {
  readonly nodeId: string;
  private readonly root: string;

  constructor(root: string, nodeId: string) {
    this.root = root;
    this.nodeId = nodeId;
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
      throw spoolUnwritable((error as Error).message);
    }
  }

  remove(execution: string): Promise<void> {
    return rm(this.pathOf(execution), { recursive: true, force: true });
  }
}
