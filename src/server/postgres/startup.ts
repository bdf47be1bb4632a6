/** The start of a connection: encryption, the protocol's version, and who the client is. */
import { randomUUID } from "node:crypto";
import type { Settings } from "../../config/session-properties.ts";
import { newSession, type Session } from "../../coordinator/session.ts";
import type { Catalogs } from "../../spi/catalog.ts";
import { PostgresError, protocolViolation } from "./errors.ts";
import { AUTHENTICATION_OK, negotiateVersion } from "./replies.ts";
import { settingNamed } from "./settings.ts";
import type { Fields, Wire } from "./wire.ts";

const VERSION = 3 << 16;
const [CANCEL_REQUEST, SSL_REQUEST, GSS_REQUEST] = [80877102, 80877103, 80877104];

/** A connection is for a session, or only to cancel another's statement. */
export type Opening = { readonly session: Session } | { readonly cancelKey: Buffer };

function readParameters(fields: Fields): Map<string, string> {
  const parameters = new Map<string, string>();
  for (let name = fields.text(); name !== ""; name = fields.text()) parameters.set(name, fields.text());
  return parameters;
}

/** `-c name=value --name=value`, where a backslash keeps a space. */
function commandLineSettings(options: string): [string, string][] {
  const words = (options.match(/(?:\\.|\S)+/g) ?? []).filter((word) => word !== "-c");
  return words.map((word) => {
    const [, name, value = ""] = /^(?:-c|--)?(\w[\w-]*)=(.*)$/s.exec(word.replace(/\\(.)/g, "$1")) ?? [];
    if (name === undefined) throw new PostgresError("42601", "The connection's options are written -c name=value");
    return [name.replaceAll("-", "_"), value];
  });
}

function sessionOf(parameters: ReadonlyMap<string, string>, catalogs: Catalogs, defaults: Settings): Session {
  const { user, database, options = "", ...named } = Object.fromEntries(parameters);
  if (!user) throw new PostgresError("28000", "The connection names no user");
  const catalog = (database || user).toLowerCase();
  if (!catalogs.has(catalog)) {
    const reason = `There is no database '${catalog}'. A database is a catalog: ${[...catalogs.keys()].sort().join(", ")}`;
    throw new PostgresError("3D000", reason);
  }
  return [...commandLineSettings(options), ...Object.entries(named)].reduce(
    (session, [name, value]) => settingNamed(name).set(session, value, defaults),
    newSession({ user, catalog, connectionId: randomUUID() }),
  );
}

export async function greet(wire: Wire, catalogs: Catalogs, defaults: Settings): Promise<Opening> {
  for (const declined = new Set<number>(); ; ) {
    const fields = await wire.readStartup();
    const code = fields.int32();
    if (code === CANCEL_REQUEST) return { cancelKey: fields.bytes() };
    if ((code === SSL_REQUEST || code === GSS_REQUEST) && !declined.has(code)) {
      declined.add(code);
      wire.send(Buffer.from("N"));
      continue;
    }
    if (code >> 16 !== VERSION >> 16) throw protocolViolation("Only version 3 of PostgreSQL's protocol is spoken");
    const parameters = readParameters(fields);
    const extensions = [...parameters.keys()].filter((name) => name.startsWith("_pq_."));
    for (const name of extensions) parameters.delete(name);
    if (code !== VERSION || extensions.length > 0) wire.send(negotiateVersion(VERSION, extensions));
    wire.send(AUTHENTICATION_OK);
    return { session: sessionOf(parameters, catalogs, defaults) };
  }
}
