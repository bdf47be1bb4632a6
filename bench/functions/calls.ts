/** A call of each function of both dialects' tables, and each cast, as Skein writes it and as the kernel would. */

import type { SqlFunction } from "../../src/functions/definition.ts";
import { compose, OPERATOR_SYMBOLS } from "../../src/functions/instantiation.ts";
import { postgresName } from "../../src/functions/postgres/names.ts";
import { isSharedWithTrino, POSTGRES_FUNCTIONS } from "../../src/functions/postgres/table.ts";
import { resolveFunction } from "../../src/functions/resolution.ts";
import { nameInSignature, parseSignature, type TypePattern } from "../../src/functions/signature.ts";
import { castOperator } from "../../src/functions/table.ts";
import { TRINO_FAMILIES } from "../../src/functions/trino-table.ts";
import { aggregateSql, windowSql } from "../../src/kernel/aggregate-sql.ts";
import { ExpressionWriter } from "../../src/kernel/expression-writer.ts";
import { simplifyExpression } from "../../src/optimizer/rules/simplify-expressions.ts";
import { type Column, type ColumnId, type Expression, newColumn } from "../../src/plan/expression.ts";
import { call, cast, coerce, constant, FALSE } from "../../src/plan/expression-builders.ts";
import { asArgument } from "../../src/plan/expression-traits.ts";
import type { Dialect } from "../../src/types/dialect.ts";
import { present } from "../../src/types/errors.ts";
import * as types from "../../src/types/sql-type.ts";
import { formatType, type SqlType, type TypeKind } from "../../src/types/sql-type.ts";
import { type Recipe, recipeFor } from "./recipes.ts";
import { defaultSource, isSource, ownType } from "./values.ts";

export interface InputColumn {
  readonly name: string;
  readonly source: string;
  readonly type: SqlType;
}

export interface TimedCall {
  readonly kind: SqlFunction["kind"];
  readonly columns: readonly InputColumn[];
  /** Over the columns by their names. */
  readonly sql: string;
  /** The kernel's forms to try, over columns whose names end in `_own`. */
  readonly ownForms: readonly string[];
}

export interface FunctionCase {
  readonly title: string;
  build(): TimedCall;
}

interface Argument {
  readonly value: Expression;
  readonly own: string;
  readonly column?: InputColumn;
}

/** Those that read no data, and the operators that only plans use. */
const UNTIMED_FAMILIES = /^(Conversion|Sequence|Distribution|Session|System information|Row)$/;
const UNTIMED =
  /^\$(?!add|subtract|multiply|divide|modulus|negate|not|and|or|is_null|in\(|equal|less|greater|i?like|similar|subscript|element|slice|array|percentile)\w|^(try|fail|setseed|like_escape|similar_to_escape|from_\w+_nanos|(local|current_)time\w*)\(|^timezone\(varchar, time\)|^format\(varchar\)|array\(integer\), array\(integer\)|\(\)|unknown/;

const SIZED: Partial<Record<TypeKind, SqlType>> = {
  decimal: types.decimal(12, 2),
  char: types.char(12),
  time: types.time(3),
  timestamp: types.timestamp(3),
  timestamptz: types.timestamptz(3),
};

function typeOf(pattern: TypePattern, standIn: SqlType): SqlType {
  if ("variable" in pattern || pattern.kind === "any") return standIn;
  const inner = pattern.arguments.map((argument) => typeOf(argument, standIn));
  return SIZED[pattern.kind] ?? compose(pattern.kind, inner);
}

function columnArgument(source: string, type: SqlType): Argument {
  const name = `${source}_${formatType(type).replace(/\W+/g, "_")}`;
  return { value: newColumn(name, type), own: `${name}_own`, column: { name, source, type } };
}

/** Undefined if the constant is not of the type. For an array, it is the only element. */
function constantArgument(written: string, type: SqlType): Argument | undefined {
  if (type.kind === "array") {
    const element = constantArgument(written, type.element);
    return element && { value: call("$array", element.value), own: `[${element.own}]` };
  }
  const isQuoted = written.startsWith("'");
  const takesText = /char|binary|json|interval/.test(type.kind);
  if (isQuoted ? !takesText : !types.isNumeric(type) && type.kind !== "numeric") return undefined;
  const text = isQuoted ? written.slice(1, -1) : written;
  return { value: constant(type.kind === "varbinary" ? Buffer.from(text).toString("hex") : text, type), own: written };
}

/** A test compares its parameters with a constant. Any other lambda gives its first. */
function lambdaArgument(parameters: readonly SqlType[], result: SqlType): Argument {
  const columns = parameters.map((type, index) => newColumn(`p${index}`, type));
  const first = present(columns[0]);
  const isTest = result.kind === "boolean";
  const seven = constant("7", isTest ? first.type : result);
  const other = result.kind === "integer" ? constant("0", result) : seven;
  const body = isTest ? call("$not_equal", first, seven) : types.sameType(first.type, result) ? first : other;
  const type: SqlType = { kind: "function", parameters, result };
  const own = `lambda ${columns.map(({ name }) => name)}: ${isTest ? "p0 <> '7'" : "p0"}`;
  return { value: { kind: "lambda", parameters: columns, body, type }, own };
}

function argumentFor(type: SqlType, place: number, choices: readonly string[] = []): Argument {
  if (type.kind === "function") return lambdaArgument(type.parameters, type.result);
  for (const choice of choices.filter((each) => each !== "_")) {
    const argument = isSource(choice) ? columnArgument(choice, type) : constantArgument(choice, type);
    if (argument) return argument;
  }
  if (type.kind === "boolean" && place > 1) return { value: FALSE, own: "FALSE" };
  return columnArgument(defaultSource(type, place), type);
}

function ownForms(name: string, { forms, skipsDefault }: Recipe, args: readonly string[]): string[] {
  const symbol = OPERATOR_SYMBOLS[name] ?? name.slice(1);
  const operation = args.length === 1 ? `${symbol} ${args[0]}` : args.join(` ${symbol} `);
  const filled = forms
    .filter((form) => !form.includes(`$${args.length + 1}`))
    .map((form) => form.replace(/\$(\d)/g, (_, place) => args[Number(place) - 1] ?? "missing"));
  return skipsDefault ? filled : [name.startsWith("$") ? operation : `${name}(${args.join(", ")})`, ...filled];
}

const ENVIRONMENT = { user: "bench", catalog: undefined, schema: undefined, timeZone: "UTC", startTime: Date.now() };
const ROW_NUMBER: Column = newColumn("i", types.BIGINT);

function columnsOf(args: readonly Argument[]): (id: ColumnId) => string | undefined {
  const columns = [ROW_NUMBER, ...args.map(({ value }) => value)].filter((value) => value.kind === "column");
  return (id) => columns.find((column) => column.id === id)?.name;
}

function skeinSql(wanted: string, args: readonly Argument[]): string {
  const known = args.map(({ value }) =>
    value.kind === "lambda" ? { arity: value.parameters.length, resultFor: () => value.body.type } : asArgument(value),
  );
  const { name, overload, definition, parameters, result, dialect } = resolveFunction(wanted, known);
  const values = args.map(({ value }, at) =>
    value.kind === "lambda" ? value : coerce(value, present(parameters[at]), dialect),
  );
  const writer = new ExpressionWriter(ENVIRONMENT);
  const use = { name, overload, args: values, output: newColumn("result", result) };
  if (definition.kind === "scalar")
    return writer.write(
      simplifyExpression({ kind: "call", name, overload, args: values, type: result }),
      columnsOf(args),
    ).sql;
  if (definition.kind === "window") {
    const orderBy = [{ value: ROW_NUMBER, descending: false, nullsFirst: false }];
    return windowSql({ ...use, orderBy }, [], writer, columnsOf(args));
  }
  const argumentTypes = values.map(({ type }) => type);
  return aggregateSql({ ...use, step: "single", argumentTypes, distinct: false, orderBy: [] }, writer, columnsOf(args));
}

const inputsOf = (args: readonly Argument[]): InputColumn[] => args.flatMap(({ column }) => column ?? []);

/** A type variable is tried as a number and as text, and a repeated parameter twice. */
function functionCases({ signature, kind, accepts }: SqlFunction, dialect: Dialect): FunctionCase[] {
  const name = nameInSignature(signature);
  const { parameters, variadic } = parseSignature(signature);
  const patterns = variadic ? [...parameters, ...parameters.slice(-1)] : parameters;
  const recipe = recipeFor(signature, dialect === "postgresql");
  return [types.BIGINT, types.VARCHAR].flatMap((standIn) => {
    const argumentTypes = patterns.map((pattern) => typeOf(pattern, standIn));
    if (accepts?.(argumentTypes) === false) return [];
    const build = (): TimedCall => {
      const args = argumentTypes.map((type, place) => argumentFor(type, place, recipe.args[place]));
      const forms = ownForms(
        name,
        recipe,
        args.map(({ own }) => own),
      );
      return {
        kind,
        columns: inputsOf(args),
        sql: skeinSql(dialect === "postgresql" ? postgresName(name) : name, args),
        ownForms: kind === "window" ? forms.map((form) => `${form} OVER (ORDER BY i)`) : forms,
      };
    };
    return [{ title: `${dialect} ${name}(${argumentTypes.map(shortName).join(", ")})`, build }];
  });
}

const shortName = (type: SqlType): string =>
  types.isNested(type) ? `${type.kind}(${types.typeArguments(type).map(shortName).join(", ")})` : type.kind;

const CAST_TYPES: readonly SqlType[] = [
  ...[
    types.BOOLEAN,
    types.INTEGER,
    types.BIGINT,
    types.REAL,
    types.DOUBLE,
    types.NUMERIC,
    types.VARCHAR,
    types.VARBINARY,
  ],
  ...[types.DATE, types.INTERVAL, types.UUID, types.JSON_TYPE, types.JSONB, ...Object.values(SIZED)],
  ...[types.arrayOf(types.BIGINT), types.mapOf(types.VARCHAR, types.BIGINT)],
  types.rowOf(["cart", "view"].map((name) => ({ name, type: types.BIGINT }))),
].filter(({ kind }) => kind !== "char");

/** What a text or a document holds when it is cast to the kind. */
function spelledSource(from: SqlType, to: SqlType): string {
  if (types.isJson(to)) return "props";
  if (to.kind === "row" && !types.isJson(from)) return "pair";
  if (to.kind === "array") return types.isJson(from) ? "scores" : "braces";
  const sources: Partial<Record<TypeKind, string>> = { date: "day", time: "clock", map: "counts", row: "counts" };
  if (to.kind === "varchar") return "quoted";
  return sources[to.kind] ?? defaultSource(to, 0);
}

/** Where the kernel's cast only relabels the text: it neither quotes, unquotes nor sorts keys. */
function jsonForms(own: string, from: SqlType, to: SqlType, dialect: Dialect): string[] {
  if (dialect === "trino" && from.kind === "json" && to.kind === "varchar") return [`${own} ->> '$'`];
  if (from.kind !== "varchar" && !types.isJson(from)) return types.isJson(to) ? [`to_json(${own})`] : [];
  return to.kind === "jsonb" ? [`json_normalize(${own})`] : [];
}

function castCases(dialect: Dialect): FunctionCase[] {
  const isOwn = (from: SqlType, to: SqlType): boolean =>
    dialect === "trino"
      ? !types.isPostgresOnly(from) && !types.isPostgresOnly(to) && castOperator(from, to, dialect) !== undefined
      : castOperator(from, to, dialect) !== undefined && castOperator(from, to, dialect) !== "$cast";
  return CAST_TYPES.flatMap((from) =>
    CAST_TYPES.filter((to) => from !== to && isOwn(from, to)).map((to) => ({
      title: `${dialect} cast(${shortName(from)} as ${shortName(to)})`,
      build(): TimedCall {
        const isSpelled = from.kind === "varchar" || types.isJson(from);
        const plain = from.kind === "varbinary" ? "sixteen" : defaultSource(from, 0);
        const argument = columnArgument(isSpelled ? spelledSource(from, to) : plain, from);
        const value = cast(argument.value, to, dialect, ENVIRONMENT);
        const { own } = argument;
        const type = to.kind === "row" ? "STRUCT(cart BIGINT, view BIGINT)" : ownType(to);
        return {
          kind: "scalar",
          columns: inputsOf([argument]),
          sql: new ExpressionWriter(ENVIRONMENT).write(value, columnsOf([argument])).sql,
          ownForms: [
            ...jsonForms(own, from, to, dialect),
            `CAST(${own} AS ${type})`,
            `CAST(string_split(${own}[2:-2], ',') AS ${type})`,
          ],
        };
      },
    })),
  );
}

export function allCases(): FunctionCase[] {
  const timed = (families: typeof TRINO_FAMILIES): SqlFunction[] =>
    Object.entries(families)
      .flatMap(([heading, family]) => (UNTIMED_FAMILIES.test(heading) ? [] : family))
      .filter(({ signature }) => !UNTIMED.test(signature));
  const postgres = timed(POSTGRES_FUNCTIONS).filter((definition) => !isSharedWithTrino(definition));
  const cases = [
    ...timed(TRINO_FAMILIES).flatMap((definition) => functionCases(definition, "trino")),
    ...castCases("trino"),
    ...postgres.flatMap((definition) => functionCases(definition, "postgresql")),
    ...castCases("postgresql"),
  ];
  return [...new Map(cases.map((each) => [each.title, each])).values()];
}
