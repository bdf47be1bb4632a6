import type { Client } from "../client/client.ts";
import { sessionOf } from "../client/session.ts";
import { readEtcFolder } from "../config/etc-folder.ts";
import type { ConnectionFlags } from "./flags.ts";

/** The client that the flags ask for. Only the chosen kind is loaded. */
export async function connect(flags: ConnectionFlags): Promise<Client> {
  const session = sessionOf(flags, "skein-cli");
  if (flags.server) {
    const { RemoteClient } = await import("../client/remote.ts");
    return new RemoteClient(flags.server, session, {
      password: process.env.SKEIN_PASSWORD || undefined,
      caFile: flags.caFile,
    });
  }
  const { engineOptions } = await import("../server/engine-options.ts");
  const { EmbeddedClient } = await import("../server/embedded-client.ts");
  return EmbeddedClient.open(engineOptions(flags, readEtcFolder(flags.etc), "."), session);
}
