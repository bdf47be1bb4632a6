/** Every request of the console, and what they tell of the connection. */
import { signal } from "@preact/signals";
import { CONSOLE_HEADER } from "../client/headers.ts";

/** The coordinator answers within seconds even when it has nothing to say. */
const TIMEOUT_MS = 60_000;
/** A proxy gives these when the coordinator does not answer it. */
const GATEWAY_STATUSES = [502, 504];

/** As the latest request found it. */
export const connection = signal<"open" | "lost" | "signedOut">("open");

export class RequestError extends Error {
  /** Absent if the coordinator did not answer. */
  readonly status: number | undefined;

  constructor(message: string, status?: number) {
    super(message);
    this.status = status;
  }
}

export interface Answer {
  readonly headers: Headers;
  readonly text: string;
}

interface RequestOptions {
  readonly headers?: Readonly<Record<string, string>>;
  readonly body?: string;
  /** The request goes on if the page is closed. */
  readonly keepalive?: boolean;
}

function unreachable(): never {
  connection.value = "lost";
  throw new RequestError("The coordinator cannot be reached");
}

export async function request(method: string, uri: string, options: RequestOptions = {}): Promise<Answer> {
  // The origin is left out: behind a proxy, the coordinator may not know the one that the browser sees.
  const { pathname, search } = new URL(uri, location.origin);
  const response = await fetch(location.origin + pathname + search, {
    ...options,
    method,
    headers: { ...options.headers, [CONSOLE_HEADER]: "true" },
    signal: AbortSignal.timeout(TIMEOUT_MS),
  }).catch(unreachable);
  const { ok, status, headers } = response;
  const text = await response.text().catch(unreachable);
  if (GATEWAY_STATUSES.includes(status)) unreachable();
  connection.value = status === 401 ? "signedOut" : "open";
  if (!ok) throw new RequestError(text, status);
  return { headers, text };
}
