/** The ways to read one table, and what each costs. */

import type { Settings } from "../../config/session-properties.ts";
import type { Constraint } from "../../plan/constraint.ts";
import { constraintOf } from "../../plan/constraint.ts";
import type { Expression } from "../../plan/expression.ts";
import { conjunctsOf } from "../../plan/expression-builders.ts";
import type { PlanNode, Scan, SecondLayout } from "../../plan/nodes.ts";
import type { Estimate } from "../stats/estimate.ts";
import { selectivity } from "../stats/selectivity.ts";

/** A large table's files each hold one of this many ranges of slots, on any number of workers. */
const FILES_PER_KEY_SPACE = 12;

export const hasLayouts = (node: PlanNode): boolean => node.kind === "scan" && node.layouts !== undefined;

/** The table itself, and then each second layout that has all the fields that the scan reads. */
export function scanAlternatives({ layouts = [], ...scan }: Scan, { useLayouts }: Settings): Scan[] {
  const covers = ({ columns }: SecondLayout): boolean => scan.fields.every(({ field }) => columns.includes(field));
  const scanOf = ({ name, handle, layout, sortKey }: SecondLayout): Scan => ({
    ...scan,
    table: { ...scan.table, handle, layout, sortKey, secondLayout: { name, tableHandle: scan.table.handle } },
  });
  return [scan, ...(useLayouts ? layouts.filter(covers).map(scanOf) : [])];
}

const countValues = (constraint: Constraint, field: string): number =>
  Math.min(...(constraint.get(field) ?? []).map(({ values }) => values?.length ?? Infinity));

function shareByHashKey({ table: { layout } }: Scan, constraint: Constraint): number {
  if (layout?.kind !== "hashed") return 1;
  const keys = layout.columns.reduce((product, field) => product * Math.max(1, countValues(constraint, field)), 1);
  return 1 - (1 - 1 / FILES_PER_KEY_SPACE) ** keys;
}

/** A later column of the sort key is in order only where those before it are limited to some values. */
function shareBySortKey(scan: Scan, predicates: readonly Expression[], table: Estimate): number {
  const constraint = constraintOf(scan, predicates);
  let share = 1;
  for (const field of scan.table.sortKey ?? []) {
    if (!constraint.has(field)) break;
    const own = predicates.flatMap(conjunctsOf).filter((predicate) => constraintOf(scan, [predicate]).has(field));
    share *= selectivity(own, table);
    if (countValues(constraint, field) === Infinity) break;
  }
  return share;
}

/** The share of the table's rows that lie in the files and row groups which the predicates do not rule out. */
export function shareRead(scan: Scan, predicates: readonly Expression[], table: Estimate): number {
  return shareByHashKey(scan, constraintOf(scan, predicates)) * shareBySortKey(scan, predicates, table);
}
