import { isIPv4 } from "node:net";
import { SkeinError } from "../types/errors.ts";

export const isLoopback = (host: string): boolean =>
  ["localhost", "::1", "[::1]"].includes(host.toLowerCase()) || (isIPv4(host) && host.startsWith("127."));

/** Runs `listen` if the address is allowed, and explains its failure. `flag` is what chooses the port. */
export async function listenOnLoopback(
  host: string,
  port: number,
  flag: string,
  listen: () => Promise<unknown>,
): Promise<void> {
  if (!isLoopback(host)) {
    const reason = `Cannot listen on ${host}: Skein has no authentication, so it accepts only a loopback address`;
    throw new SkeinError("CONFIGURATION_INVALID", reason);
  }
  try {
    await listen();
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    if (code === undefined || code.startsWith("FST_")) throw error;
    const cause = code === "EADDRINUSE" ? `the port is in use. Choose another with ${flag}` : message;
    throw new SkeinError("CONFIGURATION_INVALID", `Cannot listen on ${host}:${port}: ${cause}`);
  }
}
