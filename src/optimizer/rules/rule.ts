import type { PlanNode } from "../../plan/nodes.ts";
import { freeColumnsOf, mapChildren, outputsOf } from "../../plan/traversal.ts";
import { validateTree } from "../../plan/validation.ts";

type Kind = PlanNode["kind"];

/** A local rewrite. Its result gives at least the columns of the node that it replaces; `undefined` declines. */
export interface Rule<K extends Kind = Kind> {
  readonly name: string;
  readonly on: K | "any";
  apply(node: Extract<PlanNode, { kind: K }>): PlanNode | undefined;
}

export type AnyRule = Rule | { [K in Kind]: Rule<K> }[Kind];

/** Applies rules from the leaves up until none applies. */
export function applyRules(root: PlanNode, rules: readonly AnyRule[], validates: boolean): PlanNode {
  const settled = new WeakSet<PlanNode>();
  const settle = (original: PlanNode): PlanNode => {
    if (settled.has(original)) return original;
    const node = mapChildren(original, settle);
    for (const rule of rules) {
      const result = rule.on === node.kind || rule.on === "any" ? (rule as Rule).apply(node) : undefined;
      if (!result) continue;
      if (validates) validateTree(result, outputsOf(node), rule.name, freeColumnsOf(node));
      return settle(result);
    }
    settled.add(node);
    return node;
  };
  return settle(root);
}
