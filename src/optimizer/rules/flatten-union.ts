import type { Column, Expression } from "../../plan/expression.ts";
import { project } from "../../plan/node-builders.ts";
import type { Union } from "../../plan/nodes.ts";
import { outputIds } from "../../plan/traversal.ts";
import { present } from "../../types/errors.ts";
import { substitutionOf } from "./merge-projects.ts";
import type { Rule } from "./rule.ts";

type Branch = Union["branches"][number];

function pickColumns<T>(wanted: readonly Column[], from: readonly Column[]): (items: readonly T[]) => T[] {
  const positions = new Map(from.map(({ id }, index) => [id, index]));
  return (items) => wanted.map(({ id }) => present(items[present(positions.get(id))]));
}

/** The branch's own branches, if it is a union under at most a renaming. */
function innerBranches({ input, columns }: Branch): Branch[] | undefined {
  if (input.kind === "union") {
    const pick = pickColumns<Column>(columns, input.columns);
    return input.branches.map((branch) => ({ input: branch.input, columns: pick(branch.columns) }));
  }
  if (input.kind !== "project" || input.input.kind !== "union") return undefined;
  const values = substitutionOf(input.assignments);
  const sources = columns.map(({ id }) => present(values.get(id)));
  const isOwn = (source: Expression): source is Column =>
    source.kind === "column" && outputIds(input.input).has(source.id);
  return sources.every(isOwn) ? innerBranches({ input: input.input, columns: sources }) : undefined;
}

/** UNION ALL is associative, and that of lists of rows is a list of rows. */
export const flattenUnion: Rule<"union"> = {
  name: "flattenUnion",
  on: "union",
  apply(union) {
    const [only, ...others] = union.branches;
    if (only && others.length === 0) {
      return project(
        only.input,
        union.columns.map((column, index) => ({ column, value: present(only.columns[index]) })),
      );
    }
    const rows = union.branches.map(({ input, columns }) =>
      input.kind === "values" ? input.rows.map(pickColumns(columns, input.columns)) : undefined,
    );
    if (rows.every((list) => list !== undefined)) return { kind: "values", columns: union.columns, rows: rows.flat() };
    const branches = union.branches.flatMap((branch) => innerBranches(branch) ?? [branch]);
    return branches.length > union.branches.length ? { ...union, branches } : undefined;
  },
};
