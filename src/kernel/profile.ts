/** Pairs the operators of the kernel's profile with those of the fragment that it ran. */

import { type Fragment, type OperatorActual, type OperatorActuals, operatorsOf } from "../plan/fragment.ts";
import type { PlanNode } from "../plan/nodes.ts";
import { childrenOf } from "../plan/traversal.ts";
import { type ProfiledOperator, readProfile } from "./internals.ts";

const totalSeconds = ({ seconds, children }: ProfiledOperator): number =>
  children.reduce((sum, child) => sum + totalSeconds(child), seconds);

const actualOf = ({ rows, bytes }: ProfiledOperator, seconds: number): OperatorActual => ({
  rows,
  bytes,
  milliseconds: seconds * 1000,
});

/** An operator that the kernel has rewritten beyond recognition gets the time of all that is below it. */
export function operatorActuals(fragment: Fragment, profile: string): OperatorActuals {
  const actuals = new Map<PlanNode, OperatorActual>();

  function matchOperators(top: PlanNode, first: ProfiledOperator): void {
    const above: PlanNode[] = [];
    let node = top;
    for (; node.kind === "project" || node.kind === "filter"; node = node.input) above.push(node);
    const chain = [first];
    const isOwn = ({ kind }: ProfiledOperator): boolean => kind === node.kind;
    let operator = first;
    for (let only = operator.children; !isOwn(operator) && only[0] && only.length === 1; only = operator.children) {
      operator = only[0];
      chain.push(operator);
    }
    const children = childrenOf(node);
    const below = operator.children;
    const matches = isOwn(operator) && children.length === below.length;
    const wrapping = chain.slice(0, -1).reduce((sum, { seconds }) => sum + seconds, 0);
    // The kernel filters as it scans, so the rows that it counts are those that passed.
    const owner = matches ? node : (above.findLast(({ kind }) => kind === "filter") ?? node);
    const outer = above[0] === owner ? undefined : above[0];
    actuals.set(
      owner,
      actualOf(
        matches ? operator : first,
        (matches ? operator.seconds : totalSeconds(operator)) + (outer ? 0 : wrapping),
      ),
    );
    if (outer) actuals.set(outer, actualOf(first, wrapping));
    if (matches) for (const [index, child] of below.entries()) matchOperators(children[index] ?? node, child);
  }

  const { root, ctes } = readProfile(profile);
  for (const [id, shared] of fragment.shared) {
    const cte = ctes.get(`shared${id}`);
    if (cte) matchOperators(shared, cte);
  }
  if (root) matchOperators(fragment.root, root);
  return operatorsOf(fragment).map((node) => actuals.get(node) ?? null);
}
