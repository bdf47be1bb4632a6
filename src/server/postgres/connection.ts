/** A connection's messages, one after the other. */
import type { ClientSession } from "./client-session.ts";
import { commandsIn, mayWrite } from "./commands.ts";
import { PostgresError, protocolViolation, reportOf } from "./errors.ts";
import { bind, close, describe, execute, parse } from "./extended-query.ts";
import { Portal } from "./portal.ts";
import { commandComplete, EMPTY_QUERY, report, rowDescription } from "./replies.ts";
import { ConnectionEnded, type Fields } from "./wire.ts";

/** The statements of one Query are one transaction, unless they say otherwise. */
async function simpleQuery(client: ClientSession, fields: Fields): Promise<void> {
  const { wire } = client;
  client.statements.delete("");
  client.text = fields.text();
  const commands = await commandsIn(client.text);
  if (commands.length === 0) wire.send(EMPTY_QUERY);
  for (const command of commands) {
    const isLast = command === commands.at(-1);
    if (!isLast && mayWrite(command.statement)) await client.beginImplicit();
    const portal = new Portal(client, command);
    try {
      const { columns } = await portal.start();
      if (columns) wire.send(rowDescription(columns));
      const tag = await portal.send();
      if (isLast) await client.endRequest();
      wire.send(commandComplete(tag ?? ""));
    } finally {
      portal.close();
    }
  }
}

const ignore = (): void => {};

const HANDLERS: Readonly<Record<string, (client: ClientSession, fields: Fields) => unknown>> = {
  Q: simpleQuery,
  P: parse,
  B: bind,
  D: describe,
  E: execute,
  C: close,
  H: ({ wire }) => wire.flush(),
  S: ignore,
  // What is left of a COPY that has failed.
  d: ignore,
  c: ignore,
  f: ignore,
};

/** Resolves with whether the work succeeded. A failure is reported, and fails the open transaction. */
async function attempt(client: ClientSession, work: () => unknown): Promise<boolean> {
  try {
    await work();
    return true;
  } catch (error) {
    if (error instanceof ConnectionEnded) throw error;
    client.hasFailed = client.inTransaction;
    client.wire.send(report("ERROR", reportOf(error, client.text)));
    return false;
  }
}

/** Resolves when the client says goodbye. Fails at the first message after its user has been removed. */
export async function serve(client: ClientSession, isUserKnown: () => boolean): Promise<void> {
  client.sendReady();
  for (let skipsToSync = false; ; ) {
    await client.wire.pace();
    const { type, fields } = await client.wire.read();
    if (type === "X") return;
    if (!isUserKnown()) throw new PostgresError("28000", "The user has been removed from the password file");
    const handler = HANDLERS[type];
    if (!handler) throw protocolViolation(`There is no message of type ${JSON.stringify(type)}`);
    if (skipsToSync && type !== "S") continue;
    client.beginMessage();
    skipsToSync = !(await attempt(client, () => handler(client, fields)));
    if (type !== "Q" && type !== "S") continue;
    skipsToSync = false;
    await attempt(client, () => client.endRequest());
    client.sendReady();
  }
}
