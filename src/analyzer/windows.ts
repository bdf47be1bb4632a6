import { postgresName } from "../functions/postgres/names.ts";
import { RANGE_KEY_TYPE } from "../functions/postgres/numbers/aggregates.ts";
import { guardArguments } from "../plan/aggregates.ts";
import type { Expression } from "../plan/expression.ts";
import { call, caseWhen, cast, constant, failure } from "../plan/expression-builders.ts";
import { fingerprint } from "../plan/expression-traits.ts";
import { ONE_ROW } from "../plan/node-builders.ts";
import type { Frame, FrameBound, PlanNode, SortKey, WindowCall } from "../plan/nodes.ts";
import type * as syntax from "../sql/syntax/expressions.ts";
import type { NamedWindow } from "../sql/syntax/queries.ts";
import { commonType } from "../types/coercion.ts";
import { present, SkeinError, withPosition } from "../types/errors.ts";
import { BIGINT, formatType, INTEGER, isInteger, isNumeric, type SqlType } from "../types/sql-type.ts";
import { functionKind, translateUse } from "./calls.ts";
import type { Clause } from "./clause.ts";
import { dependsOn } from "./clause.ts";
import { translate } from "./expressions.ts";
import { sortKey } from "./ordering.ts";
import { frameOffset } from "./postgres/frame-offsets.ts";
import { inheritedWindow } from "./postgres/input-order.ts";
import {
  distanceToEdge,
  intervalFrameKey,
  intervalOffset,
  takesIntervalOffset,
  variesByRow,
} from "./postgres/interval-frames.ts";
import type { Scope } from "./scope.ts";

const TAKES_NULL_TREATMENT = new Set(["lead", "lag", "first_value", "last_value", "nth_value"]);

export function translateWindowCall(node: syntax.Call, written: syntax.Window, clause: Clause): Expression {
  const { name } = node;
  if (!clause.windows || !clause.steps) {
    const error = clause.name === "argument of a window function" ? "NESTED_WINDOW" : "EXPRESSION_NOT_SCALAR";
    throw new SkeinError(error, `The ${clause.name} cannot contain a window function: ${name}`);
  }
  checkModifiers(node, clause.scope);
  const window = withBase(written, clause.windows);
  if (name === "ratio_to_report" && (window.orderBy.length > 0 || window.frame)) {
    throw new SkeinError("INVALID_WINDOW_FRAME", `${name} takes no ORDER BY and no frame`, window.at);
  }
  const inner: Clause = { ...clause, name: "argument of a window function", windows: undefined };
  const keys = window.orderBy.map((item) => sortKey(item, translate(item.expression, inner)));
  const inherited = keys.length === 0 ? inheritedWindow(node, window, clause.scope, clause.inputOrder) : undefined;
  const ordered = inherited ?? { orderBy: keys };
  const partitionBy = window.partitionBy.map((key) => translate(key, inner));
  const { steps } = clause;
  const add = (windowCall: WindowCall): Expression => addCall(steps, partitionBy, guardArguments(windowCall));
  return add({
    ...translateUse(node, inner),
    ...(window.frame ? translateFrame(window.frame, ordered.orderBy, inner, add) : ordered),
    ignoreNulls: node.nullTreatment === "ignore",
  });
}

function checkModifiers({ name, distinct, orderBy, nullTreatment, filter }: syntax.Call, scope: Scope): void {
  const kind = functionKind(name, scope);
  if (kind === "scalar") throw new SkeinError("FUNCTION_NOT_WINDOW", `${name} is not a window function`);
  if (distinct) throw new SkeinError("NOT_SUPPORTED", "DISTINCT in a window function is not supported");
  if (orderBy?.length)
    throw new SkeinError("NOT_SUPPORTED", "ORDER BY among a window function's arguments is not supported");
  if (filter && kind === "window") throw new SkeinError("FUNCTION_NOT_AGGREGATE", `${name} takes no FILTER`);
  if (nullTreatment && !TAKES_NULL_TREATMENT.has(name)) {
    throw new SkeinError("INVALID_ARGUMENTS", `${name} takes no IGNORE NULLS or RESPECT NULLS`);
  }
}

const callKey = (windowCall: WindowCall): string =>
  JSON.stringify({ ...windowCall, output: undefined }, (_, value) => (value?.type?.kind ? fingerprint(value) : value));

/** Calls over the same partitions share a node, unless a step that they might read stands between them. */
function addCall(steps: PlanNode[], partitionBy: readonly Expression[], windowCall: WindowCall): Expression {
  const partitions = partitionBy.map(fingerprint).join();
  const index = steps.findLastIndex(
    (step) => step.kind !== "window" || step.partitionBy.map(fingerprint).join() === partitions,
  );
  const step = steps[index];
  const own: PlanNode = { kind: "window", input: ONE_ROW, partitionBy, calls: [windowCall] };
  if (step?.kind !== "window" || dependsOn(own, step)) {
    steps.push(own);
    return windowCall.output;
  }
  const same = step.calls.find((other) => other.name === windowCall.name && callKey(other) === callKey(windowCall));
  if (!same) steps[index] = { ...step, calls: [...step.calls, windowCall] };
  return (same ?? windowCall).output;
}

function withBase(window: syntax.Window, named: readonly NamedWindow[]): syntax.Window {
  if (window.base === undefined) return window;
  const invalid = (reason: string): SkeinError => new SkeinError("INVALID_WINDOW_REFERENCE", reason, window.at);
  const index = named.findIndex(({ name }) => name === window.base);
  if (index < 0) throw invalid(`Window '${window.base}' is not defined`);
  if (named.findLastIndex(({ name }) => name === window.base) > index)
    throw invalid(`Window '${window.base}' is defined twice`);
  const base = withBase(present(named[index]).window, named.slice(0, index));
  if (window.partitionBy.length > 0) throw invalid(`A window based on '${window.base}' cannot have PARTITION BY`);
  if (window.orderBy.length > 0 && base.orderBy.length > 0)
    throw invalid(`Window '${window.base}' has an ORDER BY already`);
  if (base.frame && (window.frame || window.orderBy.length > 0))
    throw invalid(`Window '${window.base}' has a frame already`);
  return { ...base, orderBy: [...base.orderBy, ...window.orderBy], frame: window.frame ?? base.frame };
}

const BOUND_ORDER: readonly FrameBound["kind"][] = [
  "unboundedPreceding",
  "preceding",
  "currentRow",
  "following",
  "unboundedFollowing",
];

function translateFrame(
  frame: syntax.WindowFrame,
  orderBy: readonly SortKey[],
  clause: Clause,
  addHelper: (windowCall: WindowCall) => Expression,
): { frame: Frame; orderBy: readonly SortKey[] } {
  const { unit, start, end, at } = frame;
  const backwards = BOUND_ORDER.indexOf(start.kind) > BOUND_ORDER.indexOf(end.kind);
  if (backwards || start.kind === "unboundedFollowing" || end.kind === "unboundedPreceding") {
    throw new SkeinError("INVALID_WINDOW_FRAME", "A window frame cannot end before it starts", at);
  }
  const [key] = orderBy;
  const translateOffset = (node: syntax.Expression): Expression => {
    const offset = translate(node, clause);
    if (clause.scope.dialect === "trino") return offset;
    return withPosition(node.at, () =>
      frameOffset(offset, unit === "range" ? key?.value.type : undefined, clause.scope),
    );
  };
  const offsets = [start, end].map((bound) => ("offset" in bound ? translateOffset(bound.offset) : undefined));
  const given = offsets.filter((offset) => offset !== undefined);
  if (given.length > 0 && unit !== "rows" && (!key || (unit === "range" && orderBy.length > 1))) {
    throw new SkeinError(
      "MISSING_ORDER_BY",
      `A ${unit.toUpperCase()} frame with an offset needs ORDER BY${unit === "range" ? " of one key" : ""}`,
      at,
    );
  }
  const byValue = unit === "range" && key && given.length > 0;
  const byInterval = byValue && given.every((offset) => takesIntervalOffset(key.value.type, offset, clause.scope));
  const type = byInterval
    ? intervalFrameKey(key.value.type)
    : byValue
      ? given.reduce((soFar, offset) => rangeType(soFar, offset.type), key.value.type)
      : BIGINT;
  const bound = (edge: syntax.FrameBound, offset: Expression | undefined): FrameBound => {
    if (!("offset" in edge)) return { kind: edge.kind };
    const distance = present(offset);
    if (byInterval) {
      const fixed = { kind: edge.kind, offset: intervalOffset(distance, key.value.type, clause.scope) };
      const varies = variesByRow(fixed.offset, key.value.type, clause.scope);
      return varies ? { ...fixed, offset: distanceToEdge(fixed, key, addHelper) } : fixed;
    }
    if (!byValue && !isInteger(distance.type)) {
      throw new SkeinError(
        "TYPE_MISMATCH",
        `A frame's offset must be an integer, not ${formatType(distance.type)}`,
        edge.at,
      );
    }
    return { kind: edge.kind, offset: requireNotNegative(isNumeric(type) ? onNumberLine(distance, type) : distance) };
  };
  return {
    frame: { unit, start: bound(start, offsets[0]), end: bound(end, offsets[1]), exclusion: frame.exclusion },
    orderBy: byValue ? [{ ...key, value: onNumberLine(key.value, type) }] : orderBy,
  };
}

/** The kernel cannot add an offset to a numeric, so that becomes a decimal, which must not round it. */
const onNumberLine = (value: Expression, type: SqlType): Expression =>
  cast(
    value.type.kind === "numeric" && type.kind === "decimal" ? call(postgresName("$range_key"), value) : value,
    type,
  );

/** The type in which a RANGE frame's key and offset are added. Integers widen, so that the sum does not overflow. */
function rangeType(key: SqlType, offset: SqlType): SqlType {
  if (key.kind === "numeric") return rangeType(RANGE_KEY_TYPE, offset);
  if (offset.kind === "numeric") return rangeType(key, RANGE_KEY_TYPE);
  if (isNumeric(key) && isNumeric(offset)) return present(commonType(isInteger(key) ? BIGINT : key, offset));
  if (offset.kind.startsWith("interval") && /^(date|time)/.test(key.kind)) return key;
  throw new SkeinError(
    "TYPE_MISMATCH",
    `A RANGE frame over ${formatType(key)} cannot have an offset of ${formatType(offset)}`,
  );
}

function requireNotNegative(offset: Expression): Expression {
  const reason = "A window frame's offset must not be negative or NULL";
  if (offset.kind === "constant") {
    if (offset.value === null || Number(offset.value) < 0) throw new SkeinError("INVALID_WINDOW_FRAME", reason);
    return offset;
  }
  const zero = constant("0", isNumeric(offset.type) ? INTEGER : offset.type);
  return caseWhen(
    [[call("$greater_or_equal", offset, zero), offset]],
    failure("INVALID_WINDOW_FRAME", reason, offset.type),
  );
}
