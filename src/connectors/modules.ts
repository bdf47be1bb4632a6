/** Connectors from other packages: `connector.name=npm:NAME`. */
import { createRequire } from "node:module";
import path from "node:path";
import { SkeinError } from "../types/errors.ts";
import type { ConnectorFactory } from "./factory.ts";
import * as sdk from "./sdk.ts";

export const MODULE_PREFIX = "npm:";

/** The module is looked for as a program in the current folder would. */
export function moduleFactory(name: string): ConnectorFactory {
  try {
    const exported = createRequire(path.resolve("skein"))(name);
    const define: sdk.ConnectorModule = exported.default ?? exported;
    const factory = typeof define === "function" ? define(sdk) : undefined;
    if (Array.isArray(factory?.properties) && typeof factory.create === "function") return factory;
    throw new Error("it must export a function that returns { properties, create }");
  } catch (error) {
    const [reason] = String((error as Error).message).split("\n");
    throw new SkeinError("CONFIGURATION_INVALID", `The connector '${name}' cannot be loaded: ${reason}`);
  }
}
