import type { SqlType } from "../types/sql-type.ts";
import type { Value } from "../types/values.ts";

export type ColumnId = number & { readonly brand: "ColumnId" };

/** A column is known by its id, and is also the expression that reads it. Its name is only for display. */
export interface Column {
  readonly kind: "column";
  readonly id: ColumnId;
  readonly name: string;
  readonly type: SqlType;
}

export interface Constant {
  readonly kind: "constant";
  readonly value: Value;
  readonly type: SqlType;
}

/** A row of the function table. Operators, CASE and CAST are calls too. */
export interface Call {
  readonly kind: "call";
  readonly name: string;
  readonly overload: number;
  readonly args: readonly Expression[];
  readonly type: SqlType;
}

export interface Lambda {
  readonly kind: "lambda";
  readonly parameters: readonly Column[];
  readonly body: Expression;
  readonly type: SqlType;
}

export type Expression = Column | Constant | Call | Lambda;

let lastId = 0;

/** Unique in this process, which alone plans its statements. */
export const nextId = (): number => ++lastId;

export const newColumn = (name: string, type: SqlType): Column => ({
  kind: "column",
  id: nextId() as ColumnId,
  name,
  type,
});

export const copyColumn = ({ name, type }: Column): Column => newColumn(name, type);

export const idsOf = (columns: readonly Column[]): Set<ColumnId> => new Set(columns.map((column) => column.id));

export const uniqueColumns = (columns: readonly Column[]): Column[] => [
  ...new Map(columns.map((column) => [column.id, column])).values(),
];

export const isCall = <N extends string>(expression: Expression, name: N): expression is Call & { readonly name: N } =>
  expression.kind === "call" && expression.name === name;

/** Maps a list, and returns the same list if no item changed. */
export function mapSame<T>(items: readonly T[], change: (item: T, index: number) => T): readonly T[] {
  const mapped = items.map(change);
  return mapped.every((item, index) => item === items[index]) ? items : mapped;
}

export function mapArguments(expression: Expression, change: (argument: Expression) => Expression): Expression {
  if (expression.kind === "lambda") {
    const body = change(expression.body);
    return body === expression.body ? expression : { ...expression, body };
  }
  if (expression.kind !== "call") return expression;
  const args = mapSame(expression.args, (argument) => change(argument));
  return args === expression.args ? expression : { ...expression, args };
}

export type Substitution = ReadonlyMap<ColumnId, Expression>;

export function substitute(expression: Expression, replacements: Substitution): Expression {
  if (expression.kind === "column") return replacements.get(expression.id) ?? expression;
  return mapArguments(expression, (argument) => substitute(argument, replacements));
}

/** Remembers a property of immutable objects. */
export function cached<K extends object, V>(compute: (key: K) => V): (key: K) => V {
  const known = new WeakMap<K, V>();
  return (key) => {
    if (known.has(key)) return known.get(key) as V;
    const value = compute(key);
    known.set(key, value);
    return value;
  };
}

/** The columns that an expression reads, each once. */
export const columnsIn: (expression: Expression) => readonly Column[] = cached((expression: Expression) => {
  switch (expression.kind) {
    case "column":
      return [expression];
    case "constant":
      return [];
    case "call":
      return uniqueColumns(expression.args.flatMap(columnsIn));
    case "lambda": {
      const own = idsOf(expression.parameters);
      return columnsIn(expression.body).filter((column) => !own.has(column.id));
    }
  }
});

export const readsOnly = (expression: Expression, ids: ReadonlySet<ColumnId>): boolean =>
  columnsIn(expression).every((column) => ids.has(column.id));

export const readsAny = (expression: Expression, ids: ReadonlySet<ColumnId>): boolean =>
  columnsIn(expression).some((column) => ids.has(column.id));
