/** Real servers for tests: installed from conda-forge on first use, and run on loopback in a folder of their own. */
import { execFile, spawn } from "node:child_process";
import { randomInt } from "node:crypto";
import { once } from "node:events";
import { existsSync, mkdirSync } from "node:fs";
import { open } from "node:fs/promises";
import { createServer } from "node:net";
import { homedir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { waitForLock } from "fs-native-extensions";

const CACHE = process.env.SKEIN_SERVICES_CACHE ?? join(homedir(), ".cache", "skein-services");
const START_TIMEOUT_MS = 120_000;

/** The path of `program` from the conda-forge packages in `spec`, such as `postgresql=17`. Needs micromamba to install. */
export async function condaProgram(spec: string, program: string, cache = CACHE): Promise<string> {
  const prefix = join(cache, spec.replace(/[^\w.]+/g, "-"));
  const path = join(prefix, "bin", program);
  mkdirSync(cache, { recursive: true });
  // Two runs of the tests may want the same packages at once.
  const lock = await open(`${prefix}.lock`, "w");
  try {
    await waitForLock(lock.fd);
    const options = ["--yes", "--quiet", "--prefix", prefix, "--override-channels", "--channel", "conda-forge"];
    if (!existsSync(path)) await promisify(execFile)("micromamba", ["create", ...options, ...spec.split(" ")]);
  } finally {
    await lock.close();
  }
  return path;
}

/** Below the system's own range, from which a connection could take the port before its server has started. */
let nextPort = randomInt(20_000, 32_000);

export async function freePort(): Promise<number> {
  const port = nextPort++;
  const server = createServer().listen(port, "127.0.0.1");
  try {
    await once(server, "listening");
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "EADDRINUSE") return freePort();
    throw error;
  }
  await once(server.close(), "close");
  return port;
}

export interface ServerOptions {
  readonly env?: NodeJS.ProcessEnv;
  /** Rejects until the server is ready. */
  readonly ready: () => Promise<unknown>;
  readonly stopSignal?: NodeJS.Signals;
}

/** Starts a server, waits until it is ready, and returns what stops it. A failure to start quotes its output. */
export async function runServer(
  program: string,
  args: readonly string[],
  { env, ready, stopSignal = "SIGTERM" }: ServerOptions,
): Promise<() => Promise<void>> {
  const child = spawn(program, args, { env: { ...process.env, ...env }, stdio: ["ignore", "pipe", "pipe"] });
  const exited = once(child, "exit");
  let output = "";
  for (const stream of [child.stdout, child.stderr]) {
    stream.on("data", (chunk) => {
      output = (output + chunk).slice(-4000);
    });
  }
  const stop = async (): Promise<void> => {
    child.kill(stopSignal);
    await exited;
  };
  for (const deadline = Date.now() + START_TIMEOUT_MS; ; await sleep(200)) {
    try {
      await ready();
      return stop;
    } catch (cause) {
      if (child.exitCode === null && child.signalCode === null && Date.now() < deadline) continue;
      await stop();
      throw new Error(`${program} did not start:\n${output}`, { cause });
    }
  }
}
