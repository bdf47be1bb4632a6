/** The subplans of the operators that have one input, and of unions. */

import type { ColumnId, Expression } from "../../plan/expression.ts";
import type {
  Aggregate,
  AggregateCall,
  Limit,
  PlanNode,
  SortKey,
  Union,
  Unnest,
  Window,
  WindowCall,
} from "../../plan/nodes.ts";
import { combine, type Hash, hashBag, hashList, hashTagged, hashText } from "./hashes.ts";
import { hashRows, withCondition, withPredicates } from "./row-sets.ts";
import { endingCuts, relationOver, remember, type Subplan, withCut } from "./subplan.ts";
import { areKnown, type ColumnTerms, closedTerm, hashesOf, type Term, termOf, termOver, termsOf } from "./terms.ts";

const directionsOf = (keys: readonly SortKey[]): string =>
  keys.map(({ descending, nullsFirst }) => `${descending} ${nullsFirst}`).join();

function callTerm(
  call: AggregateCall | WindowCall,
  extra: readonly Expression[],
  column: ColumnTerms,
): Term | undefined {
  const { name, args, filter, orderBy } = call;
  const terms = termsOf([...args, ...(filter ? [filter] : []), ...orderBy.map(({ value }) => value), ...extra], column);
  // The later steps of an aggregate stand for the same call as its first.
  if ("step" in call && (call.step === "final" || call.step === "intermediate")) return terms?.[0];
  const manner = "step" in call ? call.distinct : JSON.stringify([call.frame, call.ignoreNulls]);
  return terms && termOver(hashTagged(`${name} ${manner} ${directionsOf(orderBy)}`, ...hashesOf(terms)), terms);
}

const withColumns = (input: Subplan, own: ColumnTerms): Subplan => ({
  ...input,
  merged: undefined,
  column: remember((id) => own(id) ?? input.column(id)),
});

/** A partial step is looked through, so that the final one is the same subplan with it and without it. */
function describeAggregate({ keys, calls, partial }: Aggregate, input: Subplan): Subplan | undefined {
  const keyTerms = termsOf(keys, input.column);
  if (!keyTerms) return undefined;
  const withCalls = withColumns(input, (id) => {
    const call = calls.find(({ output }) => output.id === id);
    return call && callTerm(call, [], input.column);
  });
  // The keys count as conditions, so that it matters which read of a table each is from.
  const grouped = keyTerms.reduce(
    (rows, key) => withCondition(rows, { ...key, hash: hashTagged("key", key.hash) }),
    input.rows,
  );
  const hash = hashTagged("aggregate", hashRows(grouped));
  const whole = endingCuts(input, ({ endsAt }) => endsAt === "aggregate");
  const merged = relationOver([whole], hash, (id) => withCalls.column(id)?.hash);
  return partial ? { ...withCut(withCalls, { hash, endsAt: "aggregate" }), merged } : merged;
}

function describeLimit({ orderBy, offset, count, partial }: Limit, input: Subplan): Subplan | undefined {
  const keys = termsOf(
    orderBy.map(({ value }) => value),
    input.column,
  );
  if (!keys) return undefined;
  const hash = hashTagged(`limit ${offset} ${count} ${directionsOf(orderBy)}`, hashRows(input.rows), ...hashesOf(keys));
  if (partial) return withCut({ ...input, merged: undefined }, { hash, endsAt: "limit" });
  return relationOver([endingCuts(input, ({ endsAt }) => endsAt === "limit")], hash, (id) => input.column(id)?.hash);
}

/** What a partial window gives depends on the tasks, and so does whatever is filtered by it. */
function describeWindow({ partitionBy, calls, partial }: Window, input: Subplan): Subplan {
  const described = withColumns(input, (id) => {
    const call = calls.find(({ output }) => output.id === id);
    const term = call && callTerm(call, partitionBy, input.column);
    return term && { ...term, hash: hashTagged("window", term.hash, partitionBy.length, hashRows(input.rows)) };
  });
  return partial ? withCut(described, { hash: hashText("window") }) : described;
}

function describeUnnest({ elements, ordinality, outer }: Unnest, input: Subplan): Subplan | undefined {
  const arrays = termsOf(
    elements.map(({ value }) => value),
    input.column,
  );
  if (!arrays) return undefined;
  const term = termOver(hashTagged(`unnest ${outer}`, ...hashesOf(arrays)), arrays);
  const added = [...elements.map(({ column }) => column.id), ordinality?.id];
  const own = (id: ColumnId): Term | undefined =>
    added.includes(id) ? { ...term, hash: combine(term.hash, added.indexOf(id)) } : undefined;
  return { ...withColumns(input, own), rows: withCondition(input.rows, term) };
}

export function describeUnary(node: Extract<PlanNode, { input: PlanNode }>, input: Subplan): Subplan | undefined {
  switch (node.kind) {
    case "exchange":
      return input;
    case "ranges":
      return withColumns(input, (id) => (id === node.column.id ? closedTerm(hashText("range")) : undefined));
    case "filter": {
      const rows = withPredicates(input.rows, node.predicates, input.column);
      return rows && { ...input, rows, merged: undefined };
    }
    case "project": {
      const column = remember((id) => {
        const value = node.assignments.find((each) => each.column.id === id)?.value;
        return value && termOf(value, input.column);
      });
      return { ...input, column };
    }
    case "aggregate":
      return describeAggregate(node, input);
    case "limit":
      return describeLimit(node, input);
    case "window":
      return describeWindow(node, input);
    case "unnest":
      return describeUnnest(node, input);
  }
}

export function describeUnion({ columns, branches }: Union, inputs: readonly Subplan[]): Subplan {
  const hashes = inputs.map(({ rows }) => hashRows(rows));
  const columnHash = (id: ColumnId): Hash | undefined => {
    const position = columns.findIndex((column) => column.id === id);
    const parts = inputs.map((input, index) => {
      const source = branches[index]?.columns[position];
      const term = source && input.column(source.id);
      return term && hashList([hashes[index] ?? 0, term.hash]);
    });
    return areKnown(parts) ? hashBag(parts) : undefined;
  };
  return relationOver(inputs, hashTagged("union", hashBag(hashes)), columnHash);
}
