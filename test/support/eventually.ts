import { vi } from "vitest";

/** Only a failing test waits this long, so it can be long enough for the busiest machine. */
const PATIENCE_MS = 60_000;

/** Waits until the assertions hold. */
export const eventually = (assertions) => vi.waitFor(assertions, PATIENCE_MS);
