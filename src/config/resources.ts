import { availableParallelism, totalmem } from "node:os";

export interface Resources {
  readonly threads: number;
  readonly memoryBytes: number;
}

/** The rest is left to Node, the file cache and the system. */
const KERNEL_SHARE = 0.8;

/** What the kernels on this machine, or in this container, may use between them. */
export function machineResources(): Resources {
  const memory = Math.min(totalmem(), process.constrainedMemory() || Infinity);
  return { threads: availableParallelism(), memoryBytes: Math.floor(memory * KERNEL_SHARE) };
}

export const loginName = (): string | undefined => process.env.USER || process.env.USERNAME || undefined;
