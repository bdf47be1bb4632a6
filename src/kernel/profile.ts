/** Pairs the operators of the kernel's profile with those of the fragment that it ran. */
import { type Fragment, type OperatorActual, type OperatorActuals, operatorsOf } from "../plan/fragment.ts";
import type { PlanNode } from "../plan/nodes.ts";
import { childrenOf } from "../plan/traversal.ts";

interface Operator {
  readonly type: string;
  /** Seconds, summed over threads. */
  readonly timing: number;
  readonly intermediate_rows: number;
  readonly intermediate_size_bytes: number;
  readonly extra_info: Readonly<Record<string, unknown>>;
  readonly children?: readonly Operator[];
}

const KERNEL_TYPES: Partial<Record<PlanNode["kind"], RegExp>> = {
  join: /JOIN|CROSS_PRODUCT/,
  aggregate: /GROUP_BY|AGGREGATE/,
  window: /WINDOW/,
  limit: /TOP_N|LIMIT/,
  union: /UNION/,
  unnest: /UNNEST/,
};

const totalSeconds = ({ timing, children = [] }: Operator): number =>
  children.reduce((sum, child) => sum + totalSeconds(child), timing);

/** The kernel counts nothing for a union, through which its branches' rows only pass. */
const outputOf = (operator: Operator, figure: "intermediate_rows" | "intermediate_size_bytes"): number =>
  operator.type === "UNION"
    ? (operator.children ?? []).reduce((sum, child) => sum + outputOf(child, figure), 0)
    : operator[figure];

const actualOf = (operator: Operator, seconds: number): OperatorActual => ({
  rows: outputOf(operator, "intermediate_rows"),
  bytes: outputOf(operator, "intermediate_size_bytes"),
  milliseconds: seconds * 1000,
});

/** An operator that the kernel has rewritten beyond recognition gets the time of all that is below it. */
export function operatorActuals(fragment: Fragment, profile: string): OperatorActuals {
  const actuals = new Map<PlanNode, OperatorActual>();

  function matchOperators(top: PlanNode, first: Operator): void {
    const above: PlanNode[] = [];
    let node = top;
    for (; node.kind === "project" || node.kind === "filter"; node = node.input) above.push(node);
    const chain = [first];
    const isOwn = ({ type }: Operator): boolean => KERNEL_TYPES[node.kind]?.test(type) === true;
    let operator = first;
    for (let only = operator.children; !isOwn(operator) && only?.[0] && only.length === 1; only = operator.children) {
      operator = only[0];
      chain.push(operator);
    }
    const [children, below] = [childrenOf(node), operator.children ?? []];
    const matches = isOwn(operator) && children.length === below.length;
    const wrapping = chain.slice(0, -1).reduce((sum, { timing }) => sum + timing, 0);
    // The kernel filters as it scans, so the rows that it counts are those that passed.
    const owner = matches ? node : (above.findLast(({ kind }) => kind === "filter") ?? node);
    const outer = above[0] === owner ? undefined : above[0];
    actuals.set(
      owner,
      actualOf(
        matches ? operator : first,
        (matches ? operator.timing : totalSeconds(operator)) + (outer ? 0 : wrapping),
      ),
    );
    if (outer) actuals.set(outer, actualOf(first, wrapping));
    if (matches) for (const [index, child] of below.entries()) matchOperators(children[index] ?? node, child);
  }

  const [collector] = (JSON.parse(profile) as { operator?: Operator[] }).operator ?? [];
  let [operator] = collector?.children ?? [];
  while (operator && /COPY|^EXECUTE$|^CTE$/.test(operator.type)) {
    const { children = [], extra_info: info } = operator;
    const shared = fragment.shared.find(([id]) => info["CTE Name"] === `shared${id}`);
    if (shared && children[0]) matchOperators(shared[1], children[0]);
    operator = children.at(-1);
  }
  if (operator) matchOperators(fragment.root, operator);
  return operatorsOf(fragment).map((node) => actuals.get(node) ?? null);
}
