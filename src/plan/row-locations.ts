/**
 * Where the rows of a placed plan really are, for the validator. It is a second opinion on distribution.ts, so it shares
 * no code with it and ignores the distributions that nodes record. Where that file derives keys upward, this one traces
 * a value down to the scan or exchange that hashed it.
 */

import { plainName } from "../functions/postgres/names.ts";
import { hashAlike, isLosslessCast } from "../types/coercion.ts";
import { present } from "../types/errors.ts";
import { isFloating, isNested } from "../types/sql-type.ts";
import { type Column, type Expression, expressionSize, isCall, readsOnly, substitute } from "./expression.ts";
import { fingerprint, isNullWhen, isVolatile, sameExpression } from "./expression-traits.ts";
import type { Fragment } from "./fragment.ts";
import { type Side, splitConditions } from "./joins.ts";
import type { AggregateCall, ForeignHash, Join, JoinType, PlanNode, QueryPlan, Reference, Remote } from "./nodes.ts";
import { childrenOf, expressionsOf, outputIds } from "./traversal.ts";

export type RowLocation =
  | { readonly kind: "replicated" }
  /** `source` names the operator whose rows only one task may produce. */
  | { readonly kind: "single"; readonly source: string }
  /** By a hash of this many values, or by none. */
  | { readonly kind: "partitioned"; readonly hashWidth: number; readonly hash?: ForeignHash };

/** The sides whose rows are output or dropped according to whether they have any match. */
export const PRESERVED_SIDES: Readonly<Record<JoinType, readonly Side[]>> = {
  inner: [],
  left: ["left"],
  right: ["right"],
  full: ["left", "right"],
  semi: ["left"],
  anti: ["left"],
  mark: ["left"],
  right_semi: ["right"],
  right_anti: ["right"],
};

const PADDED_SIDES: Partial<Record<JoinType, readonly Side[]>> = {
  left: ["right"],
  right: ["left"],
  full: ["left", "right"],
};

/** A value can double in size with each projection that it is traced through. */
const MAX_TRACED_CALLS = 100_000;

/** Whether a row whose value is NULL must be in its hash partition too. An outer join leaves padded rows anywhere. */
export type Nulls = "nullsInPlace" | "nullsAnywhere";

function stripCasts(value: Expression): Expression {
  if (!isCall(value, "$cast")) return value;
  const operand = present(value.args[0]);
  return isLosslessCast(operand.type, value.type) && hashAlike(operand.type, value.type) ? stripCasts(operand) : value;
}

const isSameKey = (a: Expression, b: Expression): boolean => sameExpression(stripCasts(a), stripCasts(b));

const ignoresRowOrder = ({ name, output: { type } }: AggregateCall): boolean =>
  ["count", "sum", "min", "max"].includes(plainName(name)) && !isFloating(type) && !isNested(type);

/** Names the operator if two workers could get different rows from it for the same input. */
function nondeterminismOf(node: PlanNode): string | undefined {
  if (node.kind === "limit" || node.kind === "window") return `a ${node.kind}`;
  if (node.kind === "aggregate" && !node.calls.every(ignoresRowOrder)) return "an order-dependent aggregate";
  return expressionsOf(node).some(isVolatile) ? `a volatile ${node.kind}` : undefined;
}

export class RowLocations {
  private readonly shared: QueryPlan["shared"];
  private readonly stages: readonly Fragment[];
  private readonly locations = new Map<PlanNode, RowLocation>();
  private readonly traces = new Map<PlanNode, Map<string, boolean>>();

  constructor(shared: QueryPlan["shared"], stages: readonly Fragment[]) {
    this.shared = shared;
    this.stages = stages;
  }

  of(node: PlanNode): RowLocation {
    let location = this.locations.get(node) ?? this.locate(node);
    const source = location.kind === "replicated" && nondeterminismOf(node);
    if (source) location = { kind: "single", source };
    this.locations.set(node, location);
    return location;
  }

  /** The positions of the values that the node is hashed on: none, unless it is hash-partitioned. */
  hashPositions(node: PlanNode): number[] {
    const location = this.of(node);
    return Array.from({ length: location.kind === "partitioned" ? location.hashWidth : 0 }, (_, position) => position);
  }

  foreignHashOf(node: PlanNode): ForeignHash | undefined {
    const location = this.of(node);
    return location.kind === "partitioned" ? location.hash : undefined;
  }

  /** Whether `value` is, in every row of the node, what was hashed at this position. */
  isHashedOn(node: PlanNode, position: number, value: Expression, nulls: Nulls): boolean {
    if (!this.hashPositions(node).includes(position)) return false;
    if (expressionSize(value).calls > MAX_TRACED_CALLS || isVolatile(value)) return false;
    const traces = this.traces.get(node) ?? new Map<string, boolean>();
    const key = `${position} ${nulls} ${fingerprint(value)}`;
    const result = traces.get(key) ?? this.trace(node, position, value, nulls);
    this.traces.set(node, traces.set(key, result));
    return result;
  }

  private locate(node: PlanNode): RowLocation {
    switch (node.kind) {
      case "scan": {
        const { layout } = node.table;
        if (layout && layout.kind !== "hashed") return { kind: "replicated" };
        return { kind: "partitioned", hashWidth: layout?.columns.length ?? 0, hash: layout?.hash };
      }
      case "exchange":
        if (node.type === "repartition") return { kind: "partitioned", hashWidth: node.keys.length };
        return node.type === "broadcast" ? { kind: "replicated" } : { kind: "single", source: "a gather" };
      case "remote":
        if (node.delivery === "own") return this.locateStage(node);
        if (node.delivery === "broadcast") return { kind: "replicated" };
        if (node.delivery === "slices" || node.delivery === "copies") return { kind: "partitioned", hashWidth: 0 };
        return { kind: "single", source: "a gather" };
      case "recursion":
      case "workingTable":
        return { kind: "single", source: "a recursion" };
      case "reference":
        return this.locateStage(node);
      default:
        return this.combine(childrenOf(node).map((child) => this.of(child)));
    }
  }

  /** A stage whose input is not partitioned runs as one task. */
  private locateStage(node: Reference | Remote): RowLocation {
    const location = this.of(this.producerOf(node));
    return location.kind === "partitioned" ? location : { kind: "single", source: "a stage of one task" };
  }

  private combine(inputs: readonly RowLocation[]): RowLocation {
    const partitioned = inputs.filter((input) => input.kind === "partitioned");
    const [first] = partitioned;
    if (!first) return inputs.find(({ kind }) => kind === "single") ?? { kind: "replicated" };
    const isAlike = partitioned.every(({ hashWidth, hash }) => hashWidth === first.hashWidth && hash === first.hash);
    return isAlike ? first : { kind: "partitioned", hashWidth: 0 };
  }

  private producerOf(node: Reference | Remote): PlanNode {
    if (node.kind === "reference") return present(this.shared.get(node.shared));
    const { root, output } = present(this.stages[node.stage]);
    if (output.kind !== "repartition") return root;
    return { kind: "exchange", type: "repartition", input: root, keys: output.keys };
  }

  private trace(node: PlanNode, position: number, value: Expression, nulls: Nulls): boolean {
    const traceInto = (input: PlanNode, sources: readonly (readonly [Column, Expression])[]): boolean => {
      const replacements = new Map(sources.map(([column, source]) => [column.id, source]));
      return this.isHashedOn(input, position, substitute(value, replacements), nulls);
    };
    switch (node.kind) {
      case "scan": {
        const { layout } = node.table;
        const name = layout?.kind === "hashed" && layout.columns[position];
        return node.fields.some(({ field, column }) => field === name && isSameKey(column, value));
      }
      case "exchange":
        return isSameKey(present(node.keys[position]), value);
      case "values":
      case "recursion":
      case "workingTable":
        return false;
      case "reference":
      case "remote":
        return traceInto(
          this.producerOf(node),
          node.fields.map(({ column, source }) => [column, source]),
        );
      case "project":
        return traceInto(
          node.input,
          node.assignments.map((assignment) => [assignment.column, assignment.value]),
        );
      case "union":
        return node.branches.every(({ input, columns }) =>
          traceInto(
            input,
            node.columns.map((column, index) => [column, present(columns[index])]),
          ),
        );
      case "join":
        return (
          this.isMergedKey(node, position, value) ||
          (["left", "right"] as const).some((side) => this.traceJoinSide(node, side, position, value, nulls))
        );
      default:
        return this.isHashedOn(node.input, position, value, nulls);
    }
  }

  /** Each row of a full join has a side whose key put it where it is, and the other side's is equal or padded. */
  private isMergedKey(join: Join, position: number, value: Expression): boolean {
    const merged = stripCasts(value);
    if (join.type !== "full" || !isCall(merged, "coalesce") || merged.args.length !== 2) return false;
    const isKeyOf = (input: PlanNode, key: Expression): boolean =>
      merged.args.some((argument) => isSameKey(argument, key)) && this.isHashedOn(input, position, key, "nullsInPlace");
    return splitConditions(join).keys.some(
      ({ left, right }) =>
        isKeyOf(join.left, left) &&
        isKeyOf(join.right, right) &&
        isNullWhen(left, outputIds(join.left)) &&
        isNullWhen(right, outputIds(join.right)),
    );
  }

  private traceJoinSide(join: Join, side: Side, position: number, value: Expression, nulls: Nulls): boolean {
    const ids = outputIds(join[side]);
    if (!readsOnly(value, ids)) return false;
    const isPadded = PADDED_SIDES[join.type]?.includes(side);
    if (isPadded && (nulls === "nullsInPlace" || !isNullWhen(value, ids))) return false;
    if (this.of(join[side]).kind === "partitioned") return this.isHashedOn(join[side], position, value, nulls);
    // A replicated side's key equals the partitioned side's in every matched row.
    const other = side === "left" ? "right" : "left";
    return splitConditions(join).keys.some(
      (key) =>
        isSameKey(key[side], value) &&
        this.isHashedOn(join[other], position, key[other], key.nullSafe ? nulls : "nullsAnywhere"),
    );
  }
}
