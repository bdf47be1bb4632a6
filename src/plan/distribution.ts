/** Derives where the rows of a node are, from the leaves up, in a plan whose exchanges are placed. */
import { hashAlike, isLosslessCast } from "../types/coercion.ts";
import { present } from "../types/errors.ts";
import { isFloating, isNested } from "../types/sql-type.ts";
import { type Column, cached, type Expression, isCall, readsAny, readsOnly, substitute } from "./expression.ts";
import { isNullWhen, isVolatile, sameExpression } from "./expression-traits.ts";
import { isNullExtended, keepsUnmatched, splitConditions } from "./joins.ts";
import { passThrough } from "./node-builders.ts";
import type {
  AggregateCall,
  Assignment,
  Distribution,
  Exchange,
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

/** The value without the casts that leave its slot as it is. */
export function hashedForm(value: Expression): Expression {
  const [inner] = isCall(value, "$cast") ? value.args : [];
  return inner && isLosslessCast(inner.type, value.type) && hashAlike(inner.type, value.type)
    ? hashedForm(inner)
    : value;
}

/** Whether a position of a hash key is `value`. Where NULLs must meet too, a scattered one does not count. */
export const isKey = (position: readonly HashKey[], value: Expression, nullsMeet: boolean): boolean =>
  position.some((key) => !(nullsMeet && key.scattered) && sameExpression(key.value, hashedForm(value)));

/** Whether rows that agree on `values` are in one task. */
export const isGroupedBy = (distribution: Distribution, values: readonly Expression[]): boolean =>
  distribution.kind === "hashed"
    ? distribution.keys.every((position) => values.some((value) => isKey(position, value, true)))
    : !isPartitioned(distribution);

const hashed = (keys: readonly (readonly HashKey[])[]): Distribution =>
  keys.length > 0 && keys.every((position) => position.length > 0) ? { kind: "hashed", keys } : ARBITRARY;

export const hashedOn = (values: readonly Expression[]): Distribution =>
  hashed(values.map((value) => [{ value: hashedForm(value), scattered: false }]));

export const distributionOf: (node: PlanNode) => Distribution = cached((node: PlanNode) => {
  const distribution = derive(node);
  return distribution.kind === "replicated" && !isRepeatable(node) ? SINGLE : distribution;
});

function derive(node: PlanNode): Distribution {
  switch (node.kind) {
    case "scan":
      return stored(node);
    case "values":
      return REPLICATED;
    case "reference":
      return renamed(present(node.distribution), node.fields);
    case "remote":
      if (node.delivery === "merged") return SINGLE;
      if (node.delivery === "own") return renamed(node.distribution, node.fields);
      return node.delivery === "gather" || node.delivery === "broadcast"
        ? after({ type: node.delivery, keys: [] })
        : ARBITRARY;
    case "exchange":
      return after(node);
    case "project":
      return projected(distributionOf(node.input), node.assignments);
    case "aggregate":
      return projected(distributionOf(node.input), node.keys.map(passThrough));
    case "join":
      return joined(node);
    case "union":
      return united(node);
    default:
      return distributionOf(node.input);
  }
}

const isExact = ({ name, output }: AggregateCall): boolean =>
  ["count", "min", "max", "sum"].includes(name) && !isFloating(output.type) && !isNested(output.type);

/** Whether every worker would make the same rows of the same input. If not, one task must make them for all. */
function isRepeatable(node: PlanNode): boolean {
  if (node.kind === "limit" || node.kind === "window") return false;
  if (node.kind === "aggregate" && !node.calls.every(isExact)) return false;
  return !expressionsOf(node).some(isVolatile);
}

function stored({ table: { layout }, fields }: Scan): Distribution {
  if (!layout) return ARBITRARY;
  if (layout.kind !== "hashed") return REPLICATED;
  const columnsNamed = (name: string): Column[] =>
    fields.flatMap(({ field, column }) => (field === name ? [column] : []));
  return hashed(layout.columns.map((name) => columnsNamed(name).map((value) => ({ value, scattered: false }))));
}

function after({ type, keys }: Pick<Exchange, "type" | "keys">): Distribution {
  if (type === "repartition") return hashedOn(keys);
  return type === "gather" ? SINGLE : REPLICATED;
}

const renamed = (distribution: Distribution, fields: Reference["fields"]): Distribution =>
  projected(
    distribution,
    fields.map(({ column, source }) => ({ column, value: source })),
  );

function projected(input: Distribution, assignments: readonly Assignment[]): Distribution {
  if (input.kind !== "hashed") return input;
  const renames = new Map(
    assignments.flatMap(({ column, value }) => (value.kind === "column" ? [[value.id, column] as const] : [])),
  );
  const surviving = ({ value, scattered }: HashKey): HashKey[] => {
    const named: Expression[] = assignments.flatMap((assignment) =>
      sameExpression(hashedForm(assignment.value), value) ? [assignment.column] : [],
    );
    if (value.kind === "call" && readsOnly(value, new Set(renames.keys()))) named.push(substitute(value, renames));
    return named.map((output) => ({ value: output, scattered }));
  };
  return hashed(input.keys.map((position) => position.flatMap(surviving)));
}

function joined(join: Join): Distribution {
  const sides = { left: distributionOf(join.left), right: distributionOf(join.right) };
  const parted = (["left", "right"] as const).filter((side) => isPartitioned(sides[side]));
  if (parted.length === 0) return sides.left.kind === "replicated" ? sides.right : SINGLE;
  const positions: HashKey[][] = [];
  for (const side of parted) {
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
        parted.length > 1 ? [] : splitConditions(join).keys.filter((key) => isKey(position, key[side], key.nullSafe));
      const equal = matching.map((key) => ({
        value: hashedForm(key[other]),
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
  return hashed(positions.map((position) => position.filter(holds)));
}

/** It is hashed on the columns that every branch is hashed on. */
function united({ columns, branches }: Union): Distribution {
  const inputs = branches.map((branch) =>
    renamed(
      distributionOf(branch.input),
      columns.map((column, index) => ({ column, source: present(branch.columns[index]) })),
    ),
  );
  if (!inputs.some(isPartitioned)) return inputs.every(({ kind }) => kind === "replicated") ? REPLICATED : SINGLE;
  return inputs.reduce((a, b) => {
    if (a.kind !== "hashed" || b.kind !== "hashed" || a.keys.length !== b.keys.length) return ARBITRARY;
    const common = (key: HashKey, index: number): HashKey[] => {
      const other = present(b.keys[index]).find(({ value }) => sameExpression(value, key.value));
      return other ? [{ value: key.value, scattered: key.scattered || other.scattered }] : [];
    };
    return hashed(a.keys.map((position, index) => position.flatMap((key) => common(key, index))));
  });
}
