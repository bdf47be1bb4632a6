/** The RPC messages between the library and its engine's process. */

import type { ResultPage } from "../client/client.ts";
import type { Session, SessionChanges } from "../config/session.ts";
import type { EngineFlags } from "../server/engine-options.ts";
import type { SkeinError } from "../types/errors.ts";

export const ENGINE_COMMAND = "library-engine";

export interface EngineCalls {
  open(flags: EngineFlags): Promise<void>;
  /** Gives the query's id. */
  submit(sql: string, session: Session): Promise<string>;
  /** Undefined after the last page. */
  nextPage(queryId: string): Promise<ResultPage | undefined>;
  cancel(queryId: string): Promise<void>;
  /** Cancels the query if it still runs, and forgets it. */
  finish(queryId: string): Promise<SessionChanges>;
}

export interface RpcRequest {
  readonly id: number;
  readonly name: keyof EngineCalls;
  readonly args: readonly unknown[];
}

export interface RpcResponse {
  readonly id: number;
  readonly value?: unknown;
  readonly error?: Pick<SkeinError, "errorName" | "reason" | "position">;
}
