/** A server is not trusted with `now() - INTERVAL '1' DAY` or with the session's zone. It is given the value. */
import type { Kernel } from "../../kernel/kernel.ts";
import { expressionSql } from "../../kernel/relations.ts";
import { columnsIn, type Expression, mapArguments } from "../../plan/expression.ts";
import { constant } from "../../plan/expression-builders.ts";
import { isVolatile } from "../../plan/expression-traits.ts";
import type { PlanNode } from "../../plan/nodes.ts";
import { mapExpressions } from "../../plan/traversal.ts";
import type { StatementContext } from "../../spi/connector.ts";
import { isInteger, isText, type SqlType } from "../../types/sql-type.ts";

/** The kernel's text for these is that of a `Value`, for the years that servers are given. */
const isPrintable = (type: SqlType): boolean =>
  isInteger(type) || isText(type) || ["decimal", "date", "time", "timestamp", "timestamptz"].includes(type.kind);

async function evaluate(expression: Expression, kernel: Kernel, context: StatementContext): Promise<Expression> {
  const { type } = expression;
  const text = type.kind === "timestamptz" ? "CAST(v.utc AS VARCHAR) || ' ' || v.tz" : "CAST(v AS VARCHAR)";
  const sql = `SELECT ${text} AS text FROM (SELECT ${expressionSql(expression, new Map(), context.environment)} AS v)`;
  // One that fails is left as it is: no row may ever reach it.
  const [row] = await kernel.run(sql, { signal: context.signal }).catch(() => []);
  return row ? constant(row.text as string | null, type) : expression;
}

/** Gives a function that puts values in place of the parts of the node's expressions that read no column. */
export async function constantFolderFor(
  node: PlanNode,
  kernel: Kernel,
  context: StatementContext,
): Promise<(expression: Expression) => Expression> {
  const values = new Map<Expression, Expression>();
  const find = (expression: Expression): Expression => {
    const isFixed = expression.kind === "call" && columnsIn(expression).length === 0 && !isVolatile(expression);
    if (isFixed && isPrintable(expression.type)) values.set(expression, expression);
    else mapArguments(expression, find);
    return expression;
  };
  mapExpressions(node, find);
  for (const expression of values.keys()) values.set(expression, await evaluate(expression, kernel, context));
  const replaceConstants = (expression: Expression): Expression =>
    values.get(expression) ?? mapArguments(expression, replaceConstants);
  return replaceConstants;
}
