/** When a request of Trino's client protocol is sent again. */

export interface HttpResponse {
  readonly status: number;
  readonly body: string;
  readonly retryAfter: string | undefined;
}

/** Gateways and load balancers give these for a passing fault, and 429 when they limit the rate. */
const BUSY_STATUSES = [429, 502, 503, 504];
const FIRST_DELAY_MS = 50;
const MAX_DELAY_MS = 2000;

/** A proxy under load may also pass on a success without its body. */
export const isBusy = ({ status, body }: HttpResponse): boolean =>
  BUSY_STATUSES.includes(status) || (status === 200 && body === "");

/** `retryAfter` is the header: a number of seconds, or a date. `attempt` counts from 0. */
export function retryDelayMs(attempt: number, retryAfter = ""): number {
  const asked = /^\d+$/.test(retryAfter) ? Number(retryAfter) * 1000 : Date.parse(retryAfter) - Date.now();
  return Math.max(asked || 0, Math.min(FIRST_DELAY_MS * 2 ** attempt, MAX_DELAY_MS));
}
