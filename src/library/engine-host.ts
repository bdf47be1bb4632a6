/** The main loop of the process that `engine-process.ts` starts. */
import type { ResultPage } from "../client/client.ts";
import { readEtcFolder } from "../config/etc-folder.ts";
import type { Session } from "../config/session.ts";
import type { Query } from "../coordinator/query.ts";
import { type CoordinatorNode, startCoordinator } from "../server/coordinator-node.ts";
import { pagesOf } from "../server/embedded-client.ts";
import { engineOptions } from "../server/engine-options.ts";
import { asSkeinError, present } from "../types/errors.ts";
import type { EngineCalls, RpcRequest, RpcResponse } from "./messages.ts";

async function handleRequest(calls: EngineCalls, { id, name, args }: RpcRequest): Promise<RpcResponse> {
  try {
    return { id, value: await Reflect.apply(calls[name], calls, args) };
  } catch (thrown) {
    const { errorName, reason, position } = asSkeinError(thrown);
    return { id, error: { errorName, reason, position } };
  }
}

/** Answers the parent's calls until the parent disconnects or exits, and then closes the engine. */
export async function runEngineProcess(): Promise<void> {
  let opening: Promise<CoordinatorNode> | undefined;
  let lastSession: Session | undefined;
  const results = new Map<string, { query: Query; pages: AsyncGenerator<ResultPage, undefined> }>();
  const calls: EngineCalls = {
    async open(flags) {
      opening = startCoordinator(engineOptions(flags, readEtcFolder(flags.etc)));
      await opening;
    },
    async submit(sql, session) {
      lastSession = session;
      const query = (await present(opening)).coordinator.submit(sql, session);
      results.set(query.id, { query, pages: pagesOf(query) });
      return query.id;
    },
    nextPage: async (queryId) => (await present(results.get(queryId)).pages.next()).value,
    async cancel(queryId) {
      const query = results.get(queryId)?.query;
      if (query?.isActive) query.abandon();
    },
    async finish(queryId) {
      const { query, pages } = present(results.get(queryId));
      results.delete(queryId);
      await pages.return(undefined);
      return query.changes;
    },
  };
  if (!process.connected) return;
  // The callback takes the error of an answer whose parent has gone.
  process.on("message", async (call: RpcRequest) => process.send?.(await handleRequest(calls, call), () => {}));
  await new Promise((resolve) => process.once("disconnect", resolve));
  // The parent was told if opening failed.
  const node = await opening?.catch(() => undefined);
  try {
    if (lastSession) await node?.coordinator.disconnect(lastSession);
  } finally {
    await node?.close();
  }
}
