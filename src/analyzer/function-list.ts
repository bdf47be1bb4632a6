import { signatureText } from "../functions/listing.ts";
import { overloadsOf, publicFunctionNames } from "../functions/table.ts";

/** Every function that a query can call: name, result, parameters, kind, whether it is deterministic, and description. */
export const functionRows = (): (string | boolean)[][] =>
  publicFunctionNames().flatMap((name) =>
    overloadsOf(name).map((definition) => {
      const { parameters, result } = signatureText(definition);
      const isDeterministic = !(definition.kind === "scalar" && definition.volatile);
      return [name, result, parameters, definition.kind, isDeterministic, definition.description];
    }),
  );
