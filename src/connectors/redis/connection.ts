import { type Address, CONNECT_TIMEOUT_MS, type Connection } from "../sdk.ts";

export interface RedisConnection extends Connection {
  /** Commands that are sent together travel together. Strings come back as bytes. */
  send<Reply>(...command: (string | Buffer)[]): Promise<Reply>;
}

/** No command that the connector sends takes long, so a server that is silent for this long has gone. */
const SILENCE_LIMIT_MS = 120_000;

export async function connectToRedis({ host, port, user, password, path, tls }: Address): Promise<RedisConnection> {
  const { createClient, RESP_TYPES } = await import("@redis/client");
  const socket = {
    host,
    port,
    connectTimeout: CONNECT_TIMEOUT_MS,
    socketTimeout: SILENCE_LIMIT_MS,
    reconnectStrategy: false,
  } as const;
  const client = createClient({
    RESP: 2,
    username: user,
    password,
    database: Number(path),
    socket: tls ? { ...socket, ...tls, tls: true } : socket,
  });
  // The commands that were waiting get the error too.
  client.on("error", () => undefined);
  const connection: RedisConnection = {
    get isOpen() {
      return client.isReady;
    },
    send: (...command) =>
      client.sendCommand(command, { typeMapping: { [RESP_TYPES.BLOB_STRING]: Buffer }, timeout: SILENCE_LIMIT_MS }),
    cancel: async () => undefined,
    close() {
      if (client.isOpen) client.destroy();
    },
  };
  let isLate = false;
  const deadline = setTimeout(() => {
    isLate = true;
    connection.close();
  }, CONNECT_TIMEOUT_MS);
  try {
    await client.connect();
    // A server may deny INFO to a user who can only read.
    const about = await connection.send<Buffer>("INFO", "cluster").catch(() => "");
    if (about.includes("cluster_enabled:1"))
      throw new Error("Redis Cluster is not supported: a node scans only its own keys");
    return connection;
  } catch (error) {
    connection.close();
    throw isLate ? new Error("it does not answer") : error;
  } finally {
    clearTimeout(deadline);
  }
}
