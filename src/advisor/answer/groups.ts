/** Groups the changes that help only together, so that a user can apply part of the advice safely. */

import { present } from "../../types/errors.ts";
import { shapeOf } from "../layout.ts";
import { type Model, optionAt, positionOf } from "../scoring/model.ts";
import { type Choice, costOfMove } from "../scoring/search.ts";
import type { TableChange } from "../target-engines.ts";
import { edgesFrom } from "../workload/join-graph.ts";
import type { StatementGroup } from "./advice.ts";
import type { Findings } from "./findings.ts";
import { changeOf, isChanged } from "./findings.ts";

/** The table and the fewest changed join partners with which its change lowers the cost. Heaviest joins first. */
async function smallestBeneficialSet(
  model: Model,
  choice: Choice,
  position: number,
  changed: readonly number[],
): Promise<number[]> {
  const { table, canKeep } = present(model.tables[position]);
  const isForced = canKeep && !optionAt(model, model.current, position).isAllowed;
  if (isForced) return [position];
  const partners = edgesFrom(model.inputs.graph, table.id).map(({ ends }) => positionOf(model, ends[1].table));
  const members = [...new Set([position, ...partners.filter((partner) => changed.includes(partner))])];
  for (let count = 1; count <= members.length && members.length > 1; count++) {
    const move = new Map(members.slice(0, count).map((member) => [member, present(choice[member])]));
    if ((await costOfMove(model.problem, model.current, move, 0)) < 0) return [...move.keys()];
  }
  return members;
}

/** The changed tables that a new layout of this one is joined to in place. */
function partnersOfCopies({ model, inPlace }: Findings, { table, added }: TableChange): number[] {
  const shapes = added.map(shapeOf);
  return inPlace
    .filter(({ table: own, shape = "", kind }) => own === table.id && kind === "colocated" && shapes.includes(shape))
    .flatMap(({ partners }) => partners.map((id) => positionOf(model, id)));
}

export async function statementGroups(findings: Findings): Promise<StatementGroup[]> {
  const { model, choice } = findings;
  const changes = model.tables.map((_, position) => changeOf(findings, position));
  const changeAt = (position: number): TableChange => present(changes[position]);
  const changed = [...changes.keys()].filter((position) => isChanged(changeAt(position)));
  const redistributed = changed.filter((position) => !changeAt(position).keepsLayout);
  let groups: number[][] = [];
  for (const position of changed) {
    const members = [
      ...(redistributed.includes(position)
        ? await smallestBeneficialSet(model, choice, position, redistributed)
        : [position]),
      ...partnersOfCopies(findings, changeAt(position)).filter((partner) => changed.includes(partner)),
    ];
    const overlaps = (group: readonly number[]): boolean => group.some((member) => members.includes(member));
    const joined = [...new Set([...groups.filter(overlaps).flat(), ...members])].sort((a, b) => a - b);
    groups = [...groups.filter((group) => !overlaps(group)), joined];
  }
  const written = new Set<string>();
  const isNew = (statement: string): boolean => !written.has(statement) && Boolean(written.add(statement));
  return groups
    .sort((a, b) => present(a[0]) - present(b[0]))
    .map((group) => ({
      tables: group.map((position) => changeAt(position).table.id),
      statements: group
        .flatMap((position) => model.inputs.dialect.statements(changeAt(position), model.inputs.nodes))
        .filter(isNew),
    }));
}
