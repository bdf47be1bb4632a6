/** A tree of joins as the relations that it joins and the conditions among them, free of the written order. */
import { type ColumnId, columnsIn, type Expression, substitute } from "../../plan/expression.ts";
import { isVolatile } from "../../plan/expression-traits.ts";
import { asEquality, asJoinKey, flipJoin } from "../../plan/joins.ts";
import { filter } from "../../plan/node-builders.ts";
import type { Assignment, Join, PlanNode } from "../../plan/nodes.ts";
import { outputIds, outputsOf } from "../../plan/traversal.ts";
import { present } from "../../types/errors.ts";
import { isMovable } from "../predicates/implied.ts";
import { type EqualityClass, equalityClasses } from "./equalities.ts";
import { contains, isOneVertex, positionOf, singleton, type VertexSet } from "./vertex-set.ts";

export interface Vertex {
  readonly node: PlanNode;
  /**
   * Set for the right side of a left, semi, anti or mark join. It can join any tree that has the vertices `requires`.
   */
  readonly attachment?: Pick<Join, "type" | "conditions" | "mark"> & { readonly requires: VertexSet };
}

export interface Edge {
  readonly condition: Expression;
  readonly requires: VertexSet;
  /** For a key that may fail: the vertices that each side must have joined before its half of the key is computed. */
  readonly guards?: readonly [VertexSet, VertexSet];
}

export interface JoinGraph {
  /** In the written order. */
  readonly vertices: readonly Vertex[];
  readonly classes: readonly EqualityClass[];
  /** The conditions that are not in a class. */
  readonly edges: readonly Edge[];
  /** The tree's columns, from those of the vertices. */
  readonly outputs: readonly Assignment[];
  /** Whether some inner join had no key as it was written. */
  readonly hasCrossJoin: boolean;
}

/** A projection is lifted above the joins only if that cannot make its expressions grow. */
const isSimple = (value: Expression): boolean =>
  value.kind !== "call" ||
  (isMovable(value) &&
    value.args.every(({ kind }) => kind === "constant" || kind === "column") &&
    value.args.filter(({ kind }) => kind === "column").length === 1);

/** Whether the node is a join of the graph, or can be looked through on the way to one. */
export function isInGraph(node: PlanNode, innerOnly: boolean): boolean {
  switch (node.kind) {
    case "join":
      return node.type === "inner" || (!innerOnly && node.type !== "full" && !node.conditions.some(isVolatile));
    case "filter":
      return node.predicates.every(isMovable) && isInGraph(node.input, innerOnly);
    case "project":
      return node.assignments.every(({ value }) => isSimple(value)) && isInGraph(node.input, innerOnly);
    default:
      return false;
  }
}

/** `prepare` rewrites each vertex. With `innerOnly`, other joins are vertices. */
export function joinGraph(root: PlanNode, innerOnly: boolean, prepare: (vertex: PlanNode) => PlanNode): JoinGraph {
  const vertices: Vertex[] = [];
  const edges: Edge[] = [];
  const values = new Map<ColumnId, Expression>();
  const needs = new Map<ColumnId, VertexSet>();
  let hasCrossJoin = false;

  const inlineValues = (expression: Expression): Expression => substitute(expression, values);
  const requirement = (expression: Expression): VertexSet =>
    columnsIn(expression).reduce((set, { id }) => set | (needs.get(id) ?? 0n), 0n);

  function addVertex(original: PlanNode, attachment?: Vertex["attachment"]): VertexSet {
    const node = prepare(original);
    const own = singleton(vertices.length);
    vertices.push({ node, attachment });
    for (const { id } of attachment?.mark ? [attachment.mark] : outputsOf(node))
      needs.set(id, own | (attachment?.requires ?? 0n));
    return own;
  }

  /** The vertices of `side` whose joins can remove rows that `value` is computed from. */
  function guardsOf(value: Expression, side: VertexSet): VertexSet {
    const links = [
      ...edges.map(({ requires }) => requires),
      ...vertices.map(({ attachment }, index) => singleton(index) | (attachment?.requires ?? 0n)),
    ];
    const expand = (set: VertexSet): VertexSet => {
      const next = links.reduce((all, link) => (link & all && contains(side, link) ? all | link : all), set);
      return next === set ? set : expand(next);
    };
    return expand(requirement(value));
  }

  function addInner(join: Join): VertexSet {
    const left = visit(join.left);
    const right = visit(join.right);
    const keys = join.conditions.map((condition) => asJoinKey(condition, outputIds(join.left), outputIds(join.right)));
    hasCrossJoin ||= keys.every((key) => !key);
    for (const [index, original] of join.conditions.entries()) {
      const condition = inlineValues(original);
      const key = keys[index];
      if (isMovable(condition)) edges.push({ condition, requires: requirement(condition) });
      else {
        const guards = key
          ? ([
              guardsOf(inlineValues(key.left), left) || left,
              guardsOf(inlineValues(key.right), right) || right,
            ] as const)
          : ([left, right] as const);
        edges.push({ condition, guards, requires: guards[0] | guards[1] });
      }
    }
    return left | right;
  }

  function visit(node: PlanNode): VertexSet {
    if (!isInGraph(node, innerOnly)) return addVertex(node);
    if (node.kind === "join") {
      if (node.type === "inner") return addInner(node);
      const { type, left, right, mark, ...join } = node.type.startsWith("right") ? present(flipJoin(node)) : node;
      const before = visit(left);
      const conditions = join.conditions.map(inlineValues);
      const read = conditions.every(isMovable)
        ? conditions.reduce((set, condition) => set | requirement(condition), 0n)
        : 0n;
      return before | addVertex(right, { type, conditions, mark, requires: read || before });
    }
    const below = visit((node as Extract<PlanNode, { input: PlanNode }>).input);
    if (node.kind === "project")
      for (const { column, value } of node.assignments) values.set(column.id, inlineValues(value));
    if (node.kind === "filter")
      for (const condition of node.predicates.map(inlineValues))
        edges.push({ condition, requires: requirement(condition) });
    return below;
  }

  visit(root);
  const isBetweenVertices = ({ condition, guards }: Edge): boolean => {
    const key = asEquality(condition);
    return (
      !guards && key?.nullSafe === false && isOneVertex(requirement(key.left)) && isOneVertex(requirement(key.right))
    );
  };
  const { classes, withinVertices } = equalityClasses(
    edges.filter(isBetweenVertices).map(({ condition }) => present(asEquality(condition))),
    requirement,
  );
  const others = [
    ...edges.filter((edge) => !isBetweenVertices(edge)),
    ...withinVertices.map((condition) => ({ condition, requires: requirement(condition) })),
  ];
  for (const { condition, requires } of others) {
    if (requires !== 0n && !isOneVertex(requires)) continue;
    const position = positionOf(requires || 1n);
    vertices[position] = { node: filter(present(vertices[position]).node, [condition]) };
  }
  return {
    vertices,
    classes,
    edges: others.filter(({ requires }) => requires !== 0n && !isOneVertex(requires)),
    outputs: outputsOf(root).map((column) => ({ column, value: inlineValues(column) })),
    hasCrossJoin,
  };
}
