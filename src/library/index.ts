/** The entry of the package `skein-sql`. */

import { RemoteClient } from "../client/remote.ts";
import { sessionOf } from "../client/session.ts";
import type * as api from "./api.ts";
import { openDatabase } from "./database.ts";
import { startEngineProcess } from "./engine-process.ts";
import { readOptions } from "./options.ts";

export { SkeinError } from "../types/errors.ts";

export const open: typeof api.open = async (options = {}) => {
  const flags = readOptions(options);
  const session = sessionOf(flags, "skein-library");
  const { server, caFile, password = process.env.SKEIN_PASSWORD || undefined } = flags;
  if (!server) return openDatabase(await startEngineProcess(flags), { ...session, connectionId: "library" });
  return openDatabase(
    { connect: (own) => new RemoteClient(server, own, { password, caFile }), close: async () => {} },
    session,
  );
};
