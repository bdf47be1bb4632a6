import { SkeinError } from "../types/errors.ts";

/** Runs `listen`, and explains its failure. `flag` is what chooses the port. */
export async function listenOrExplain(
  host: string,
  port: number,
  flag: string,
  listen: () => Promise<unknown>,
): Promise<void> {
  try {
    await listen();
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    if (code === undefined || code.startsWith("FST_")) throw error;
    const cause = code === "EADDRINUSE" ? `the port is in use. Choose another with ${flag}` : message;
    throw new SkeinError("CONFIGURATION_INVALID", `Cannot listen on ${host}:${port}: ${cause}`);
  }
}
