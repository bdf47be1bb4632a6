/**
 * An embedded engine runs in a child process. Each running kernel statement holds one of libuv's threads, and a library
 * cannot enlarge that pool of four: in the program's own process, four queries would stall its every file read.
 */
import { fork } from "node:child_process";
import { type Client, type ExecuteOptions, fetchAll, type ResultPage } from "../client/client.ts";
import { COMMAND_FILE } from "../config/package-files.ts";
import { applyChanges, type Session } from "../config/session.ts";
import type { EngineFlags } from "../server/engine-options.ts";
import { SkeinError } from "../types/errors.ts";
import type { Backend } from "./database.ts";
import { ENGINE_COMMAND, type EngineCalls, type RpcResponse } from "./messages.ts";

class EngineProcess {
  private readonly child = fork(COMMAND_FILE, [ENGINE_COMMAND], {
    env: { ...process.env, UV_THREADPOOL_SIZE: undefined },
    execArgv: [],
    serialization: "advanced",
    stdio: ["ignore", "ignore", "inherit", "ipc"],
    // Out of the terminal's process group: the program decides how to handle Ctrl-C.
    detached: true,
  });
  private readonly waiting = new Map<number, (answer: RpcResponse) => void>();
  private readonly exited: Promise<void>;
  private exitError: RpcResponse["error"];
  private calls = 0;

  constructor() {
    this.child.on("message", (answer: RpcResponse) => this.waiting.get(answer.id)?.(answer));
    this.exited = new Promise<string>((resolve) => {
      this.child.on("error", ({ message }) => resolve(message));
      this.child.once("exit", (code, signal) => resolve(signal ?? `exit code ${code}`));
    }).then((cause) => {
      const reason = `The engine's process has ended: ${cause}`;
      this.exitError = { errorName: "NO_NODES_AVAILABLE", reason, position: undefined };
      for (const [id, settle] of this.waiting) settle({ id, error: this.exitError });
    });
  }

  async call<Name extends keyof EngineCalls>(
    name: Name,
    ...args: Parameters<EngineCalls[Name]>
  ): Promise<Awaited<ReturnType<EngineCalls[Name]>>> {
    const id = this.calls++;
    const { value, error } = await new Promise<RpcResponse>((resolve) => {
      if (this.exitError) return resolve({ id, error: this.exitError });
      // A call that cannot be sent is settled when the process has exited.
      this.child.send({ id, name, args }, () => {});
      this.waiting.set(id, resolve);
      this.keepProgramAlive(true);
    });
    this.waiting.delete(id);
    this.keepProgramAlive(this.waiting.size > 0 || !this.child.connected);
    if (error) throw new SkeinError(error.errorName, error.reason, error.position);
    return value as Awaited<ReturnType<EngineCalls[Name]>>;
  }

  close(): Promise<void> {
    this.keepProgramAlive(true);
    if (this.child.connected) this.child.disconnect();
    return this.exited;
  }

  /** A program that forgets `close` still ends, and the engine then closes itself. */
  private keepProgramAlive(isNeeded: boolean): void {
    for (const handle of [this.child, this.child.channel]) handle?.[isNeeded ? "ref" : "unref"]();
  }
}

class ProcessClient implements Client {
  session: Session;
  private readonly engine: EngineProcess;

  constructor(engine: EngineProcess, session: Session) {
    this.engine = engine;
    this.session = session;
  }

  async *execute(sql: string, { signal }: ExecuteOptions = {}): AsyncGenerator<ResultPage> {
    const { engine } = this;
    const id = await engine.call("submit", sql, this.session);
    // These two calls fail only if the engine has gone, which the next page or statement reports.
    const cancel = (): void => void engine.call("cancel", id).catch(() => undefined);
    if (signal?.aborted) cancel();
    signal?.addEventListener("abort", cancel);
    try {
      for (let page = await engine.call("nextPage", id); page; page = await engine.call("nextPage", id)) yield page;
    } finally {
      signal?.removeEventListener("abort", cancel);
      const changes = await engine.call("finish", id).catch(() => ({}));
      this.session = applyChanges(this.session, changes);
    }
  }

  async close(): Promise<void> {
    if (this.session.transactionId !== undefined) await fetchAll(this, "ROLLBACK");
  }
}

export async function startEngineProcess(flags: EngineFlags): Promise<Backend> {
  const engine = new EngineProcess();
  await engine.call("open", flags).catch(async (error) => {
    await engine.close();
    throw error;
  });
  return { connect: (session) => new ProcessClient(engine, session), close: () => engine.close() };
}
