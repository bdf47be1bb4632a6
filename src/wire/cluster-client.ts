/** Calls between the nodes of a cluster. */
import { once } from "node:events";
import { Agent, type IncomingMessage, request } from "node:http";
import { connect } from "node:net";
import { text } from "node:stream/consumers";
import type { ConnectionOptions } from "node:tls";
import { urlToHttpOptions } from "node:url";
import { isLoopback } from "../config/addresses.ts";
import { SkeinError } from "../types/errors.ts";

export const CLUSTER_PATH = "/v1/cluster";

export const HEARTBEAT_INTERVAL_MS = 1000;

/** The query can go on without the node, on the others. */
export class NodeLost extends SkeinError {
  readonly node: string;
  /** What befell it. */
  readonly circumstance: string;

  constructor(node: string, cause: string) {
    super("REMOTE_TASK_ERROR", `Lost the worker ${node}: ${cause}`);
    this.node = node;
    this.circumstance = cause;
  }
}

/** A task could not fetch a piece. The node that holds it may well be alive. */
export class OutputUnreachable extends NodeLost {}

/** A node has answered, but not with success. */
export class CallRefused extends SkeinError {
  readonly status: number | undefined;

  constructor(uri: string, status: number | undefined, answer: string) {
    super("REMOTE_TASK_ERROR", `${uri} answered ${status}: ${answer}`);
    this.status = status;
  }
}

/** Closed before the server would close it, so that a request never meets a connection that is ending. */
const IDLE_TIMEOUT_MS = 30_000;

/** A node that sends nothing for this long is frozen or cut off. One that is running a task sends a space now and then. */
const SILENCE_TIMEOUT_MS = 15 * HEARTBEAT_INTERVAL_MS;

const AGENT_OPTIONS = { keepAlive: true, noDelay: true, timeout: IDLE_TIMEOUT_MS };

/** How a node's calls are kept from others' eyes. */
export interface Transport {
  /** How it checks other nodes' certificates, if it has TLS itself. */
  readonly tls?: Pick<ConnectionOptions, "secureContext" | "checkServerIdentity">;
  /** The operator has declared that a proxy encrypts them. */
  readonly behindProxy?: boolean;
}

/** Why a node with this transport will not call that address. Each call carries the cluster's secret. */
export function transportRefusal(uri: string, { tls, behindProxy }: Transport): string | undefined {
  const { protocol, hostname } = new URL(uri);
  if (protocol === "https:" || (!tls && (behindProxy || isLoopback(hostname)))) return undefined;
  return `${uri} is not encrypted. Give every node TLS in the config.properties of its --etc, and use https://`;
}

/** True only if nothing listens there. No answer at all may be the network's fault. */
export async function refusesConnections(uri: string): Promise<boolean> {
  const { hostname, port, protocol } = urlToHttpOptions(new URL(uri));
  const socket = connect({ host: hostname ?? undefined, port: Number(port ?? (protocol === "https:" ? 443 : 80)) });
  try {
    await once(socket, "connect", { signal: AbortSignal.timeout(HEARTBEAT_INTERVAL_MS) });
    return false;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "ECONNREFUSED";
  } finally {
    socket.destroy();
  }
}

export class ClusterClient {
  readonly transport: Transport;
  private readonly plainAgent = new Agent(AGENT_OPTIONS);
  private secureAgent: Agent | undefined;
  private readonly secret: string;

  constructor(secret: string, transport: Transport = {}) {
    this.secret = secret;
    this.transport = transport;
  }

  /** The body of a successful answer, as a stream. A refusal is a `SkeinError`; anything else is the network's. */
  async open(
    method: "GET" | "POST" | "DELETE",
    uri: string,
    path: string,
    signal: AbortSignal,
    json?: readonly Buffer[],
  ): Promise<IncomingMessage> {
    const refusal = transportRefusal(uri, this.transport);
    if (refusal) throw new SkeinError("REMOTE_TASK_ERROR", refusal);
    const agent = uri.startsWith("https:") ? await this.secure() : this.plainAgent;
    const headers = {
      authorization: `Bearer ${encodeURIComponent(this.secret)}`,
      ...(json && {
        "content-type": "application/json",
        "content-length": json.reduce((sum, { length }) => sum + length, 0),
      }),
    };
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      // Unlike `setTimeout`, the option also bounds the wait for a connection.
      const options = { method, headers, signal, agent, timeout: SILENCE_TIMEOUT_MS };
      const call = request(`${uri}${CLUSTER_PATH}${path}`, options, resolve);
      call.on("timeout", () => call.destroy(new Error("it has stopped answering")));
      call.on("error", reject);
      for (const part of json ?? []) call.write(part);
      call.end();
    });
    if (response.statusCode === 200) return response;
    throw new CallRefused(uri, response.statusCode, await text(response));
  }

  async call(...args: Parameters<ClusterClient["open"]>): Promise<unknown> {
    return JSON.parse(await text(await this.open(...args)));
  }

  close(): void {
    for (const agent of [this.plainAgent, this.secureAgent]) agent?.destroy();
  }

  /** An engine without a cluster has a client too, and should not wait for TLS to load. */
  private async secure(): Promise<Agent> {
    const https = await import("node:https");
    this.secureAgent ??= new https.Agent({ ...AGENT_OPTIONS, ...this.transport.tls });
    return this.secureAgent;
  }
}
