/** Derives where the rows of a node are, from the leaves up, in a plan whose exchanges are placed. */

import { plainName } from "../functions/postgres/names.ts";
import { hashAlike, isLosslessCast } from "../types/coercion.ts";
import { present } from "../types/errors.ts";
import { isFloating, isNested } from "../types/sql-type.ts";
import { type Column, type Expression, isCall, memoize, readsAny, readsOnly, substitute } from "./expression.ts";
import { call } from "./expression-builders.ts";
import { isNullWhen, isVolatile, sameExpression } from "./expression-traits.ts";
import { isNullExtended, keepsUnmatched, splitConditions } from "./joins.ts";
import { passThrough } from "./node-builders.ts";
import type {
  AggregateCall,
  Assignment,
  Distribution,
  Exchange,
  ForeignHash,
  HashKey,
  Join,
  PlanNode,
  Reference,
  Scan,
  Union,
} from "./nodes.ts";
import { expressionsOf, outputIds } from "./traversal.ts";

export const SINGLE: Distribution = { kind: "single" };
const REPLICATED: Distribution = { kind: "replicated" };
const ARBITRARY: Distribution = { kind: "arbitrary" };

/** Whether each task has only a part of the rows. */
export const isPartitioned = ({ kind }: Distribution): boolean => kind === "hashed" || kind === "arbitrary";

export const foreignHashOf = (distribution: Distribution): ForeignHash | undefined =>
  distribution.kind === "hashed" ? distribution.hash : undefined;

/** The value without the casts that leave its slot as it is. */
export function stripHashNeutralCasts(value: Expression): Expression {
  const [inner] = isCall(value, "$cast") ? value.args : [];
  return inner && isLosslessCast(inner.type, value.type) && hashAlike(inner.type, value.type)
    ? stripHashNeutralCasts(inner)
    : value;
}

/** Whether a position of a hash key is `value`. With `nullsMeet`, a key whose NULLs are scattered does not count. */
export const isKey = (position: readonly HashKey[], value: Expression, nullsMeet: boolean): boolean =>
  position.some((key) => !(nullsMeet && key.scattered) && sameExpression(key.value, stripHashNeutralCasts(value)));

/** Whether rows that agree on `values` are in one task. */
export const isGroupedBy = (distribution: Distribution, values: readonly Expression[]): boolean =>
  distribution.kind === "hashed"
    ? distribution.keys.every((position) => values.some((value) => isKey(position, value, true)))
    : !isPartitioned(distribution);

const fromHashKeys = (keys: readonly (readonly HashKey[])[], hash?: ForeignHash): Distribution =>
  keys.length > 0 && keys.every((position) => position.length > 0)
    ? { kind: "hashed", keys, ...(hash && { hash }) }
    : ARBITRARY;

export const hashedOn = (values: readonly Expression[]): Distribution =>
  fromHashKeys(values.map((value) => [{ value: stripHashNeutralCasts(value), scattered: false }]));

export const distributionOf: (node: PlanNode) => Distribution = memoize((node: PlanNode) => {
  const distribution = derive(node);
  return distribution.kind === "replicated" && !isRepeatable(node) ? SINGLE : distribution;
});

function derive(node: PlanNode): Distribution {
  switch (node.kind) {
    case "scan":
      return scanDistribution(node);
    case "values":
      return REPLICATED;
    case "recursion":
    case "workingTable":
      return SINGLE;
    case "reference":
      return renameKeys(present(node.distribution), node.fields);
    case "remote":
      if (node.delivery === "merged") return SINGLE;
      if (node.delivery === "own") return renameKeys(node.distribution, node.fields);
      return node.delivery === "gather" || node.delivery === "broadcast"
        ? exchangeDistribution({ type: node.delivery, keys: [] })
        : ARBITRARY;
    case "exchange":
      return exchangeDistribution(node);
    case "project":
      return projectDistribution(distributionOf(node.input), node.assignments);
    case "aggregate":
      return projectDistribution(distributionOf(node.input), node.keys.map(passThrough));
    case "join":
      return joinDistribution(node);
    case "union":
      return unionDistribution(node);
    default:
      return distributionOf(node.input);
  }
}

const isExact = ({ name, output }: AggregateCall): boolean =>
  ["count", "min", "max", "sum"].includes(plainName(name)) && !isFloating(output.type) && !isNested(output.type);

/** Whether every worker would make the same rows of the same input. If not, one task must make them for all. */
function isRepeatable(node: PlanNode): boolean {
  if (node.kind === "limit" || node.kind === "window") return false;
  if (node.kind === "aggregate" && !node.calls.every(isExact)) return false;
  return !expressionsOf(node).some(isVolatile);
}

function scanDistribution({ table: { layout }, fields }: Scan): Distribution {
  if (!layout) return ARBITRARY;
  if (layout.kind !== "hashed") return REPLICATED;
  const columnsNamed = (name: string): Column[] =>
    fields.flatMap(({ field, column }) => (field === name ? [column] : []));
  return fromHashKeys(
    layout.columns.map((name) => columnsNamed(name).map((value) => ({ value, scattered: false }))),
    layout.hash,
  );
}

function exchangeDistribution({ type, keys }: Pick<Exchange, "type" | "keys">): Distribution {
  if (type === "repartition") return hashedOn(keys);
  return type === "gather" ? SINGLE : REPLICATED;
}

const renameKeys = (distribution: Distribution, fields: Reference["fields"]): Distribution =>
  projectDistribution(
    distribution,
    fields.map(({ column, source }) => ({ column, value: source })),
  );

function projectDistribution(input: Distribution, assignments: readonly Assignment[]): Distribution {
  if (input.kind !== "hashed") return input;
  const renames = new Map(
    assignments.flatMap(({ column, value }) => (value.kind === "column" ? [[value.id, column] as const] : [])),
  );
  const outputKeysOf = ({ value, scattered }: HashKey): HashKey[] => {
    const named: Expression[] = assignments.flatMap((assignment) =>
      sameExpression(stripHashNeutralCasts(assignment.value), value) ? [assignment.column] : [],
    );
    if (value.kind === "call" && readsOnly(value, new Set(renames.keys()))) named.push(substitute(value, renames));
    return named.map((output) => ({ value: output, scattered }));
  };
  return fromHashKeys(
    input.keys.map((position) => position.flatMap(outputKeysOf)),
    input.hash,
  );
}

/**
 * A full join pads both keys, but `coalesce` of them is the key of a side that is there, so it is in its place even when
 * it is NULL. USING gives that.
 */
function mergedKeys(join: Join, position: number): HashKey[] {
  if (join.type !== "full") return [];
  const isInPlace = (input: PlanNode, value: Expression): boolean => {
    const distribution = distributionOf(input);
    const keys = distribution.kind === "hashed" ? distribution.keys[position] : undefined;
    return keys !== undefined && isKey(keys, value, true) && isNullWhen(value, outputIds(input));
  };
  return splitConditions(join)
    .keys.filter(({ left, right }) => isInPlace(join.left, left) && isInPlace(join.right, right))
    .flatMap(({ left, right }) => [call("coalesce", left, right), call("coalesce", right, left)])
    .map((value) => ({ value, scattered: false }));
}

function joinDistribution(join: Join): Distribution {
  const sides = { left: distributionOf(join.left), right: distributionOf(join.right) };
  const partitionedSides = (["left", "right"] as const).filter((side) => isPartitioned(sides[side]));
  if (partitionedSides.length === 0) return sides.left.kind === "replicated" ? sides.right : SINGLE;
  const positions: HashKey[][] = [];
  for (const side of partitionedSides) {
    const distribution = sides[side];
    if (distribution.kind !== "hashed") return ARBITRARY;
    const other = side === "left" ? "right" : "left";
    for (const [index, position] of distribution.keys.entries()) {
      const own = position.map(({ value, scattered }) => ({
        value,
        scattered: scattered || isNullExtended(join.type, side),
      }));
      // A replicated side's key equals the partitioned one's in every row that has a match.
      const matching =
        partitionedSides.length > 1
          ? []
          : splitConditions(join).keys.filter((key) => isKey(position, key[side], key.nullSafe));
      const equal = matching.map((key) => ({
        value: stripHashNeutralCasts(key[other]),
        scattered: keepsUnmatched(join.type, side),
      }));
      positions[index] = [...(positions[index] ?? []), ...own, ...equal];
    }
  }
  // Only NULL may be out of its place, and a key such as `coalesce(k, 0)` has another value in a padded row.
  const padded = (["left", "right"] as const).flatMap((side) =>
    isNullExtended(join.type, side) ? [outputIds(join[side])] : [],
  );
  const holds = ({ value }: HashKey): boolean =>
    readsOnly(value, outputIds(join)) && padded.every((ids) => !readsAny(value, ids) || isNullWhen(value, ids));
  const [hash, otherHash = hash] = partitionedSides.map((side) => foreignHashOf(sides[side]) ?? "");
  return hash === otherHash
    ? fromHashKeys(
        positions.map((position, index) => [...position.filter(holds), ...mergedKeys(join, index)]),
        hash,
      )
    : ARBITRARY;
}

/** It is hashed on the columns that every branch is hashed on. */
function unionDistribution({ columns, branches }: Union): Distribution {
  const inputs = branches.map((branch) =>
    renameKeys(
      distributionOf(branch.input),
      columns.map((column, index) => ({ column, source: present(branch.columns[index]) })),
    ),
  );
  if (!inputs.some(isPartitioned)) return inputs.every(({ kind }) => kind === "replicated") ? REPLICATED : SINGLE;
  return inputs.reduce((a, b) => {
    if (a.kind !== "hashed" || b.kind !== "hashed" || a.keys.length !== b.keys.length || a.hash !== b.hash)
      return ARBITRARY;
    const common = (key: HashKey, index: number): HashKey[] => {
      const other = present(b.keys[index]).find(({ value }) => sameExpression(value, key.value));
      return other ? [{ value: key.value, scattered: key.scattered || other.scattered }] : [];
    };
    return fromHashKeys(
      a.keys.map((position, index) => position.flatMap((key) => common(key, index))),
      a.hash,
    );
  });
}
