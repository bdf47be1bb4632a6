import type { Operand } from "./definition.ts";

interface HostedTypes {
  varchar: string;
  varbinary: Uint8Array;
  bigint: bigint;
  double: number;
  boolean: boolean;
  "array(varchar)": (string | null)[];
}

export type HostedType = keyof HostedTypes;
export type HostedValue = HostedTypes[HostedType];

/** A function that the kernel calls back for, row by row. It is the exception, for what no kernel expression can do. */
export interface HostedFunction {
  readonly parameters: readonly HostedType[];
  readonly result: HostedType;
  readonly run: (...args: never[]) => HostedValue | null;
}

export const HOSTED_PREFIX = "skein_js_";

/** By kernel name. The kernel registers one when a statement first mentions it. */
export const HOSTED_FUNCTIONS = new Map<string, HostedFunction>();

/**
 * Declares a hosted function, and returns what writes a call of it. A NULL argument gives NULL without running it.
 * A SkeinError that it throws reaches the user, and TRY catches it.
 */
export function hosted<const P extends readonly HostedType[], R extends HostedType>(
  name: string,
  parameters: P,
  result: R,
  run: (...args: { -readonly [I in keyof P]: HostedTypes[P[I]] }) => HostedTypes[R] | null,
): (...args: (string | Operand)[]) => string {
  HOSTED_FUNCTIONS.set(HOSTED_PREFIX + name, { parameters, result, run: run as unknown as HostedFunction["run"] });
  // Text is passed as bytes, because the kernel's client drops a byte order mark from the start of a string.
  const passed = (arg: string | Operand, index: number): string =>
    parameters[index] === "varchar" ? `encode(${arg})` : `${arg}`;
  return (...args) => `${HOSTED_PREFIX}${name}(${args.map(passed).join(", ")})`;
}

/** For an argument that is mostly the same from row to row, such as a path. */
export function rememberingLast<T>(read: (text: string) => T): (text: string) => T {
  let last: { text: string; value: T } | undefined;
  return (text) => {
    if (last?.text !== text) last = { text, value: read(text) };
    return last.value;
  };
}
