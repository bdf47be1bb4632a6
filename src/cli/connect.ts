import { readEtcFolder } from "../config/etc-folder.ts";
import { newSession } from "../coordinator/session.ts";
import type { Client } from "./client/client.ts";
import type { ConnectionFlags } from "./flags.ts";

function localTimeZone(): string | undefined {
  const { timeZone } = Intl.DateTimeFormat().resolvedOptions();
  return timeZone === "Etc/Unknown" ? undefined : timeZone;
}

/** The client that the flags ask for. Only the chosen kind is loaded. */
export async function connect(flags: ConnectionFlags): Promise<Client> {
  const session = newSession({
    source: "skein-cli",
    user: flags.user || process.env.USER || process.env.USERNAME || undefined,
    catalog: flags.catalog?.toLowerCase(),
    schema: flags.schema?.toLowerCase(),
    timeZone: flags.timezone ?? localTimeZone(),
    properties: flags.session,
  });
  if (flags.server) {
    const { RemoteClient } = await import("./client/remote.ts");
    return new RemoteClient(flags.server, session);
  }
  const { engineOptions } = await import("./engine-options.ts");
  const { EmbeddedClient } = await import("./client/embedded.ts");
  return EmbeddedClient.open(engineOptions(flags, readEtcFolder(flags.etc), "."), session);
}
