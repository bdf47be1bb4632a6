import { type ChildProcess, spawn } from "node:child_process";
import type { Addresses } from "../config/addresses.ts";
import { COMMAND_FILE } from "../config/package-files.ts";
import { SkeinError } from "../types/errors.ts";

export interface LocalWorkerOptions extends Addresses {
  readonly etc?: string;
  readonly coordinator: string;
  readonly dataFolder: string;
  readonly secret: string;
  /** For each worker. */
  readonly threads: number;
  readonly memoryBytes: number;
}

export interface LocalWorkers {
  /** Aborts when any of them ends. */
  readonly lost: AbortSignal;
  stop(): Promise<void>;
}

const STOP_GRACE_MS = 5000;

function spawnWorker({ dataFolder, secret, memoryBytes, ...others }: LocalWorkerOptions): ChildProcess {
  const flags = Object.entries({ ...others, data: dataFolder, memory: `${memoryBytes}B` });
  const args = flags.flatMap(([name, value]) => (value === undefined ? [] : [`--${name}`, String(value)]));
  return spawn(process.execPath, [COMMAND_FILE, "worker", "--end-with-stdin", ...args], {
    env: { ...process.env, SKEIN_CLUSTER_SECRET: secret },
    // The system closes the pipe to a worker's stdin when this process ends, however it ends.
    stdio: ["pipe", "ignore", "inherit"],
    // Out of the terminal's process group, where a Ctrl-C that is meant for one query would end them.
    detached: true,
    windowsHide: true,
  });
}

/** Starts worker processes on this machine that end with this process. */
export function startLocalWorkers(count: number, options: LocalWorkerOptions): LocalWorkers {
  const lost = new AbortController();
  const children = Array.from({ length: count }, () => spawnWorker(options));
  const exits = children.map(async (child) => {
    const cause = await new Promise<string>((resolve) => {
      child.once("error", ({ message }) => resolve(message));
      child.once("exit", (code, signal) => resolve(signal ?? `exit code ${code}`));
    });
    lost.abort(new SkeinError("NO_NODES_AVAILABLE", `A worker process ended: ${cause}`));
  });
  return {
    lost: lost.signal,
    async stop() {
      for (const child of children) child.stdin?.destroy();
      const timer = setTimeout(() => {
        for (const child of children) child.kill("SIGKILL");
      }, STOP_GRACE_MS);
      await Promise.all(exits);
      clearTimeout(timer);
    },
  };
}
