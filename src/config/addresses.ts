import { isIPv4, isIPv6 } from "node:net";
import { networkInterfaces } from "node:os";

export const isLoopback = (host: string): boolean =>
  ["localhost", "::1", "[::1]"].includes(host.toLowerCase()) || (isIPv4(host) && host.startsWith("127."));

export interface Addresses {
  /** Where a node listens. */
  readonly host: string;
  /** The name or address at which other nodes reach it. */
  readonly advertise?: string;
}

function firstAddress(): string {
  const external = Object.values(networkInterfaces()).flatMap((all = []) => all.filter(({ internal }) => !internal));
  return external.find(({ family }) => family === "IPv4")?.address ?? "127.0.0.1";
}

/** As a URL has it. A node that listens everywhere goes by its machine's first address. */
export function advertisedHost({ host, advertise }: Addresses): string {
  const name = advertise ?? (["0.0.0.0", "::", ""].includes(host) ? firstAddress() : host);
  return isIPv6(name) ? `[${name}]` : name;
}
