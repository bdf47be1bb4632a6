/** What the kernel forms and signatures of the text functions share. */
import { present, SkeinError } from "../../types/errors.ts";
import { type SqlType, varchar } from "../../types/sql-type.ts";
import type { ConstantArgument, FormContext, KnownArgument, ScalarFunction } from "../definition.ts";
import { quoteText } from "../representation.ts";

/** No text is longer, and the kernel refuses positions far beyond it. */
export const MAX_LENGTH = 2 ** 31 - 1;

export const lengthOf = (type: SqlType | undefined): number | undefined =>
  type && "length" in type ? type.length : undefined;

/** A varchar of this length, which is unbounded if the length is unknown or too large. */
export const boundedVarchar = (length: number): SqlType => varchar(length < MAX_LENGTH ? length : undefined);

/** For a result that is never longer than the first argument. */
export const NO_LONGER = { returns: ([type]: readonly SqlType[]) => varchar(lengthOf(type)) };

export const SAME_TYPE = { returns: ([type]: readonly SqlType[]) => present(type) };

export const constantText = (argument: KnownArgument | undefined): string | undefined =>
  typeof argument?.constant === "string" ? argument.constant : undefined;

/** NaN, which fails every comparison, unless the argument is a constant. */
export const constantNumber = (argument: KnownArgument | undefined): number => Number(constantText(argument));

export const invalidArgument = (message: string): SkeinError => new SkeinError("INVALID_FUNCTION_ARGUMENT", message);

/** The result of `work`, or the user error that it raises. */
export function attempt<T>(work: () => T): T | SkeinError {
  try {
    return work();
  } catch (error) {
    if (error instanceof SkeinError) return error;
    throw error;
  }
}

export const raise = (k: FormContext, error: SkeinError): string => k.fail(error.errorName, quoteText(error.reason));

/** A condition on the arguments, as SQL or as already known, and the message for when it holds. */
export type Refusal = readonly [condition: string | false, message: string];

/** `sql`, unless the arguments are refused. */
export function guarded(k: FormContext, refusals: readonly Refusal[], sql: string): string {
  const branches = refusals.flatMap(([condition, message]) =>
    condition ? [`WHEN ${condition} THEN ${raise(k, invalidArgument(message))}`] : [],
  );
  return branches.length === 0 ? sql : `CASE ${branches.join(" ")} ELSE ${sql} END`;
}

/** A fold over arguments that are all text or numbers. */
export const foldText =
  (compute: (...texts: string[]) => string | undefined): ScalarFunction["fold"] =>
  (args: readonly ConstantArgument[]) =>
    compute(...args.map(({ value }) => String(value)));

export const characterCount = (text: string): number => [...text].length;
