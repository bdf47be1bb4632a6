import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { createInterface } from "node:readline";

/** Both this file and its bundle are one folder below the project's root. */
export const SKEIN_COMMAND = path.join(__dirname, "../bin/skein.cjs");

export interface NodeProcess {
  readonly url: string;
  /** Set if it was given `--pg-port`. */
  readonly postgresUrl: string | undefined;
  readonly process: ChildProcess;
  /** Its `--data`, which is removed when it is stopped. */
  readonly dataFolder: string;
  /** What it and its workers have written to stderr. */
  log(): string;
  stop(): Promise<void>;
}

/** Starts `skein server` or `skein worker` on a free port, and resolves when it is ready. It ends with this process. */
export async function startNodeProcess(
  args: readonly string[],
  env: NodeJS.ProcessEnv = {},
  program = SKEIN_COMMAND,
): Promise<NodeProcess> {
  const folder = mkdtempSync(path.join(tmpdir(), "skein-node-"));
  const dataFolder = path.join(folder, "data");
  const [command = "server", ...flags] = args;
  const child = spawn(
    process.execPath,
    [program, command, "--port", "0", "--data", dataFolder, "--end-with-stdin", ...flags],
    { env: { ...process.env, ...env } },
  );
  let log = "";
  child.stderr.setEncoding("utf8").on("data", (text: string) => {
    log += text;
  });
  const closed = once(child, "close");
  const stop = async (): Promise<void> => {
    child.stdin.destroy();
    await closed;
    rmSync(folder, { recursive: true, force: true });
  };
  const [banner] = await Promise.race([once(createInterface(child.stdout), "line"), closed]);
  const url = /https?:\/\/\S+/.exec(String(banner))?.[0];
  const postgresUrl = /postgresql:\/\/\S+/.exec(String(banner))?.[0];
  if (url !== undefined) return { url, postgresUrl, process: child, dataFolder, log: () => log, stop };
  await stop();
  throw new Error(`skein ${command} did not start: ${log}`);
}

export const withChildren = (pid: number | undefined): unknown[] => [
  pid,
  ...(readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").match(/\d+/g) ?? []),
];

const TICKS_PER_SECOND = 100;

/** The processor time that these processes have used. Linux only. */
export function cpuSecondsOf(pids: readonly unknown[]): number {
  const ticks = pids.flatMap((pid) => {
    const afterName = readFileSync(`/proc/${pid}/stat`, "utf8")
      .replace(/^.*\) /s, "")
      .split(" ");
    return afterName.slice(11, 13).map(Number);
  });
  return ticks.reduce((sum, each) => sum + each, 0) / TICKS_PER_SECOND;
}

/** A figure of a file in /proc, summed over a server and its workers. Linux only. */
function sumOverProcesses(pid: number | undefined, file: string, figure: RegExp): number {
  const figureOf = (id: unknown): number => Number(figure.exec(readFileSync(`/proc/${id}/${file}`, "utf8"))?.[1]);
  return withChildren(pid).reduce<number>((sum, id) => sum + figureOf(id), 0);
}

export const peakMegabytes = (pid: number | undefined): number =>
  sumOverProcesses(pid, "status", /VmHWM:\s*(\d+)/) / 1024;

/** From files and sockets, whether or not the system had them cached. */
export const bytesReadBy = (pid: number | undefined): number => sumOverProcesses(pid, "io", /rchar:\s*(\d+)/);
