/** What the kernel forms and signatures of the text functions share. */
import { present, SkeinError } from "../../types/errors.ts";
import { arrayOf, type SqlType, VARCHAR, varchar } from "../../types/sql-type.ts";
import {
  type ConstantArgument,
  type FormContext,
  type KnownArgument,
  type Operand,
  operand,
  type ScalarFunction,
} from "../definition.ts";
import { quoteText } from "../representation.ts";

/** No text is longer, and the kernel refuses positions far beyond it. */
export const MAX_LENGTH = 2 ** 31 - 1;

export const lengthOf = (type: SqlType | undefined): number | undefined =>
  type && "length" in type ? type.length : undefined;

/** A varchar of this length, which is unbounded if the length is unknown or too large. */
export const boundedVarchar = (length: number): SqlType => varchar(length < MAX_LENGTH ? length : undefined);

/** For a result that is never longer than the first argument. */
export const NO_LONGER = { returns: ([type]: readonly SqlType[]) => varchar(lengthOf(type)) };

/** For an array of pieces of the first argument. */
export const PIECES = { returns: (types: readonly SqlType[]) => arrayOf(NO_LONGER.returns(types)) };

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

/** Raises NOT_SUPPORTED during analysis, since at run time TRY would turn it into NULL. */
export function refuseUnsupported(outcome: unknown): void {
  if (outcome instanceof SkeinError && outcome.errorName === "NOT_SUPPORTED") throw outcome;
}

export const raise = (k: FormContext, error: SkeinError): string => k.fail(error.errorName, quoteText(error.reason));

/** A condition that one argument must meet. */
export interface Requirement {
  /** The argument's place, from 0. */
  readonly argument: number;
  /** Whether a constant meets it. False is always safe: the check then runs for each row. */
  readonly holds: (constant: string) => boolean;
  readonly isBroken: (value: Operand) => string;
  readonly message: string;
}

export const within = (argument: number, low: number, high: number, message: string): Requirement => ({
  argument,
  holds: (constant) => Number(constant) >= low && Number(constant) <= high,
  isBroken: (value) => (high === Infinity ? `${value} < ${low}` : `${value} NOT BETWEEN ${low} AND ${high}`),
  message,
});

export const notEmpty = (argument: number, message: string): Requirement => ({
  argument,
  holds: (constant) => constant !== "",
  isBroken: (value) => `${value} = ''`,
  message,
});

/** Adds argument checks to a function. A check that a constant argument meets is left out. */
export function withRequirements(definition: ScalarFunction, ...requirements: Requirement[]): ScalarFunction {
  const open = (args: readonly KnownArgument[]): Requirement[] =>
    requirements.filter(({ argument, holds }) => {
      const constant = constantText(args[argument]);
      return constant === undefined || !holds(constant);
    });
  return {
    ...definition,
    mayFail: definition.mayFail ?? ((args) => open(args).length > 0),
    sql: (k, ...args) => {
      const sql = definition.sql(k, ...args);
      const failures = open(args).map(
        ({ argument, isBroken, message }) =>
          `WHEN ${isBroken(present(args[argument]))} THEN ${raise(k, invalidArgument(message))}`,
      );
      if (failures.length === 0) return sql;
      const anyNull = args.map((value) => `${value} IS NULL`).join(" OR ");
      return `CASE WHEN ${anyNull} THEN NULL ${failures.join(" ")} ELSE ${sql} END`;
    },
  };
}

/** A fold over arguments that are all text or numbers. */
export const foldText =
  (compute: (...texts: string[]) => string | undefined): ScalarFunction["fold"] =>
  (args: readonly ConstantArgument[]) =>
    compute(...args.map(({ value }) => String(value)));

export const characterCount = (text: string): number => [...text].length;

export const textOperand = (text: string): Operand => operand(quoteText(text), VARCHAR, text);

export const isAscii = (text: Operand): string => `(strlen(${text}) = length(${text}))`;

/** The texts of a list that is not empty, joined. */
export const joinList = (list: string, separator: string): string =>
  `list_aggregate(${list}, 'string_agg', ${quoteText(separator)})`;

/** The form that passes a call's arguments on to a function of the kernel, or to a script function. */
export const delegateTo =
  (target: string | ((...args: Operand[]) => string)): ScalarFunction["sql"] =>
  (_, ...args) =>
    typeof target === "string" ? `${target}(${args.join(", ")})` : target(...args);
