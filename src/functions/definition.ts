import type { Dialect } from "../types/dialect.ts";
import type { ErrorName } from "../types/errors.ts";
import type { SqlType } from "../types/sql-type.ts";
import type { Environment, Value } from "../types/values.ts";

/** An argument as a kernel form sees it. In a template it prints as its SQL, which never needs parentheses. */
export interface Operand {
  readonly sql: string;
  readonly type: SqlType;
  /** Set when the argument is a constant. */
  readonly constant?: Value;
  /** Set when it is known not to be a date or timestamp of infinity. */
  readonly isFinite?: boolean;
  /** For a lambda: its body over these SQL arguments, each of which may be repeated in the text. */
  apply(...args: string[]): string;
  toString(): string;
}

/** What a kernel form can use besides its arguments. */
export interface FormContext {
  /** The call's type. The caller casts the form's SQL to it. */
  readonly result: SqlType;
  readonly environment: Environment;
  /** So few results are wanted that a script function is quicker than long SQL, which takes time to bind. */
  readonly fewRows?: boolean;
  /** A new name for the parameter of a kernel lambda. */
  variable(): string;
  /** Lets `body` repeat `sql` without the text growing. Arguments need none of this: they are bound already. */
  bind(sql: string, body: (bound: string) => string): string;
  /** The SQL of another function of the table, such as `$equal`, or `postgresName("round")`. */
  call(name: string, ...args: Operand[]): Operand;
  /** By Trino's rules, unless a dialect is given. */
  cast(value: Operand, type: SqlType, dialect?: Dialect): Operand;
  /** SQL of any type that raises a user error, which TRY catches. `message` is SQL. */
  fail(error: ErrorName, message: string): string;
  /** The same value, hidden from the kernel's optimizer. */
  barrier(sql: string): string;
}

/**
 * Kernel aggregates whose state is a list of moments. `var_pop(x)` has the count, the mean and the sum of squared
 * deviations. `corr(y, x)` has the count, the means of y and x, and the sums of the products yy, xx and xy of deviations.
 */
export type MomentAggregate = "var_pop" | "corr";

export interface AggregateContext extends FormContext {
  /** The types of the function's own arguments, also where only its states are at hand. */
  readonly argumentTypes: readonly SqlType[];
  /** Whether the call has DISTINCT, which `aggregate` applies to the SQL arguments that it is given. */
  readonly distinct: boolean;
  /** Whether the call has OVER. */
  readonly windowed: boolean;
  /** This context without DISTINCT, or with DISTINCT and then without ORDER BY. */
  withDistinct(distinct: boolean): AggregateContext;
  /** A call of a kernel aggregate or window function, with this call's DISTINCT, ORDER BY, FILTER and OVER. */
  aggregate(name: string, ...args: (string | Operand)[]): string;
  /** Like `aggregate`, over only the rows where `condition` holds. */
  aggregateWhere(condition: string, name: string, ...args: (string | Operand)[]): string;
  /** The moments of the group's rows. Not under OVER. */
  exportState(name: MomentAggregate, ...args: Operand[]): string[];
  /** The moments of the whole group, from rows that each hold those of a part of it. */
  combineStates(name: MomentAggregate, ...moments: Operand[]): string[];
  /** A t-digest of the group's values, as a list of rows of mean and weight. Not under OVER. */
  exportDigest(value: string): string;
}

interface Declaration {
  /**
   * `name(parameter, ...): result`. A capital letter is a type variable, `any` is any type, and a last parameter
   * followed by `...` repeats. A type without its length or precision stands for all of them, and the argument keeps
   * its own. As a result, `varchar` is unbounded, and `time`, `timestamp` and `timestamptz` take the largest precision
   * among the arguments, else 3. Names that start with `$` are operators, which users cannot list.
   */
  readonly signature: string;
  readonly description: string;
  readonly aliases?: readonly string[];
  /** The result type, where the signature cannot say it. It may throw a user error. */
  readonly returns?: (types: readonly SqlType[], constants: readonly (Value | undefined)[]) => SqlType;
  /** A further condition on the coerced argument types. */
  readonly accepts?: (types: readonly SqlType[]) => boolean;
  /** In PostgreSQL's table: an overload that PostgreSQL itself lacks, such as one of Redshift's. */
  readonly isExtension?: boolean;
}

export interface ScalarFunction extends Declaration {
  readonly kind: "scalar";
  readonly sql: (context: FormContext, ...args: Operand[]) => string;
  /** Two calls with equal arguments can differ. */
  readonly volatile?: boolean;
  /** Some values make it fail, so it must stay behind the predicates that guard it. Overflow alone does not count. */
  readonly mayFail?: boolean | ((args: readonly KnownArgument[], result: SqlType) => boolean);
  /** It can give something other than NULL for a NULL argument. */
  readonly calledOnNull?: boolean;
  /** It does not evaluate all of its arguments, so they are never bound beforehand. */
  readonly lazy?: boolean;
  /** It runs JavaScript for each row, always or for the arguments that this text names. */
  readonly javascript?: true | string;
  /** The value for constant, non-NULL arguments, if that is easy to know. Only the analyzer has the environment. */
  readonly fold?: (args: readonly ConstantArgument[], result: SqlType, environment?: Environment) => Value | undefined;
  /** Set if it gives the same for all moments of a period as for its start. Its first argument is the moment. */
  readonly period?: (args: readonly KnownArgument[]) => Period | undefined;
  /** Its array stands for a row for each element. A text names the column, where the function's name does not. */
  readonly returnsSet?: true | string;
}

export interface Period {
  readonly unit: "day" | "hour" | "minute";
  /** The moment is rounded to this type first. */
  readonly type: SqlType;
}

export interface KnownArgument {
  readonly type: SqlType;
  readonly constant?: Value;
  /** The constant is a quoted literal that PostgreSQL's rules read as whatever type is wanted. */
  readonly untyped?: boolean;
}

export interface ConstantArgument {
  readonly type: SqlType;
  readonly value: string | boolean;
}

/** How an aggregate is spread over workers: each computes states, which are merged and then finished. */
export interface AggregateSteps {
  /** States travel as these types, so each must hold its values exactly. */
  readonly states: (argumentTypes: readonly SqlType[]) => readonly SqlType[];
  readonly partial: (context: AggregateContext, ...args: Operand[]) => readonly string[];
  /** States of states. There may be no rows to merge, and a state may be NULL. */
  readonly merge: (context: AggregateContext, ...states: Operand[]) => readonly string[];
  readonly finish: (context: AggregateContext, ...states: Operand[]) => string;
}

export interface AggregateFunction extends Declaration {
  readonly kind: "aggregate";
  /** The whole aggregate in one step. Without it, that is `finish` of `partial`. */
  readonly sql?: (context: AggregateContext, ...args: Operand[]) => string;
  /** Without steps, all the rows of a group must meet on one worker. */
  readonly steps?: AggregateSteps;
  /** The result over no rows, if it is not NULL. */
  readonly empty?: Value;
}

export interface WindowFunction extends Declaration {
  readonly kind: "window";
  readonly sql: (context: AggregateContext, ...args: Operand[]) => string;
}

export type SqlFunction = ScalarFunction | AggregateFunction | WindowFunction;

/** Functions by the heading that the manual lists them under. */
export type FunctionFamilies = Readonly<Record<string, readonly SqlFunction[]>>;

type Options<F extends SqlFunction> = Omit<F, "kind" | "signature" | "description">;

export function scalar(
  signature: string,
  description: string,
  sql: ScalarFunction["sql"],
  options?: Omit<Options<ScalarFunction>, "sql">,
): ScalarFunction {
  return { kind: "scalar", signature, description, sql, ...options };
}

export function aggregate(
  signature: string,
  description: string,
  options: Options<AggregateFunction>,
): AggregateFunction {
  return { kind: "aggregate", signature, description, ...options };
}

export function windowFunction(
  signature: string,
  description: string,
  sql: WindowFunction["sql"],
  options?: Omit<Options<WindowFunction>, "sql">,
): WindowFunction {
  return { kind: "window", signature, description, sql, ...options };
}

/** `sql` must be a name, a call or in parentheses. */
export function operand(sql: string, type: SqlType, constant?: Value): Operand {
  return { sql, type, constant, apply: notALambda, toString: () => sql };
}

function notALambda(): never {
  throw new Error("Only a lambda can be applied");
}
