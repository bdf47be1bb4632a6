/** The actions of ALTER TABLE on declared partitions. */

import type { TableName } from "../../analyzer/names.ts";
import { planOf } from "../../analyzer/writes/rows.ts";
import type { Expression } from "../../plan/expression.ts";
import { bigint, constant } from "../../plan/expression-builders.ts";
import { ONE_ROW } from "../../plan/node-builders.ts";
import type { PartitionChange } from "../../spi/alterations.ts";
import { choosePartition } from "../../spi/partition-keys.ts";
import type { Partition, PartitionBounds, Partitioning, PartitionLevel } from "../../spi/partitions.ts";
import { declaredLevel, defaultPartition, newPartitionId } from "../../spi/partitions.ts";
import type { TableDefinition } from "../../spi/writes.ts";
import type { BoundsClause, PartitionAction, PartitionSelector } from "../../sql/syntax/partitions.ts";
import type { Position } from "../../types/errors.ts";
import { present, SkeinError } from "../../types/errors.ts";
import { didYouMean } from "../../types/suggestions.ts";
import { applyAlteration, dependentsOf, describeOwned } from "../definitions/changes.ts";
import type { StatementRun } from "../statement-run.ts";
import { fullName } from "../writes/targets.ts";
import { boundValue } from "./bound-values.ts";
import {
  definePartitions,
  invalidPartition,
  keyColumns,
  listValues,
  rangeLimit,
  unusedNames,
  withNewIds,
} from "./definitions.ts";
import { attachPartition, detachPartition, exchangePartition, takeRows } from "./transfers.ts";

/** The partitions that an action chooses among: those of the table, or of its partition `parent`. */
export interface Siblings {
  readonly table: TableName;
  readonly definition: TableDefinition;
  readonly level: PartitionLevel;
  readonly parent?: number;
  readonly at: Position;
}

async function partitionFor(
  run: StatementRun,
  { definition, level }: Siblings,
  { values, at }: PartitionSelector & { by: "value" },
): Promise<Partition | undefined> {
  const key = keyColumns(run, definition, level.columns, at);
  if (values.length !== key.length)
    throw invalidPartition("FOR needs one value for each column of the partition key", at);
  const constants: Expression[] = [];
  for (const [index, column] of key.entries())
    constants.push(constant(await boundValue(run, present(values[index]), column), column.type));
  const [row] = await run.rows(planOf(ONE_ROW, [choosePartition(level, constants, ({ id }) => bigint(id))]));
  return level.partitions.find(({ id }) => id === Number(row?.[0]));
}

async function findPartition(
  run: StatementRun,
  siblings: Siblings,
  selector: PartitionSelector,
): Promise<Partition | undefined> {
  const { level } = siblings;
  switch (selector.by) {
    case "name":
      return level.partitions.find(({ name }) => name === selector.name);
    case "default":
      return defaultPartition(level);
    case "rank":
      return level.partitions.filter(({ bounds }) => bounds.kind === "range")[selector.rank - 1];
    case "value":
      return partitionFor(run, siblings, selector);
  }
}

function missingPartition({ table, level }: Siblings, selector: PartitionSelector): SkeinError {
  const names = level.partitions.map(({ name }) => name);
  const what = {
    name: "",
    default: "default partition",
    rank: "partition of this rank",
    value: "range or list partition for this value",
  };
  const missing =
    selector.by === "name" ? `partition '${selector.name}'${didYouMean(selector.name, names)}` : what[selector.by];
  return new SkeinError("NOT_FOUND", `Table '${fullName(table)}' has no ${missing}`, selector.at);
}

export const changePartitions = (
  run: StatementRun,
  { table, parent, at }: Siblings,
  change: Omit<PartitionChange, "kind">,
): Promise<void> => applyAlteration(run, table, { kind: "changePartitions", parent, ...change }, at);

/** The two parts of a range or a list. */
async function splitBounds(
  run: StatementRun,
  { definition, level }: Siblings,
  bounds: PartitionBounds,
  clause: BoundsClause,
): Promise<PartitionBounds[]> {
  const { at } = clause;
  if (clause.kind !== "list")
    throw invalidPartition("Only a default partition is split with START and END. Use AT", at);
  const key = keyColumns(run, definition, level.columns, at);
  if (bounds.kind === "range") {
    const cut = await rangeLimit(run, key, { values: clause.values, isInclusive: true }, true, at);
    return [
      { ...bounds, to: cut },
      { ...bounds, from: cut },
    ];
  }
  const all = bounds.kind === "list" ? bounds.values : [];
  const taken = await listValues(run, key, clause.values);
  const rest = all.filter((value) => !taken.includes(value));
  if (rest.length === 0 || rest.length + taken.length > all.length)
    throw invalidPartition("AT must list some, but not all, of the partition's values", at);
  return [rest, taken].map((values) => ({ kind: "list", values }));
}

async function split(
  run: StatementRun,
  siblings: Siblings,
  old: Partition,
  { at: clause, into }: PartitionAction & { kind: "split" },
): Promise<void> {
  const { definition, level } = siblings;
  if (old.bounds.kind === "default") {
    const name = into.find((each) => each !== undefined && each !== old.name);
    const add = await definePartitions(run, definition, { ...level, template: old.level }, [{ name, bounds: clause }]);
    return changePartitions(run, siblings, { add, movesRows: true });
  }
  const nextName = unusedNames(level);
  const add = (await splitBounds(run, siblings, old.bounds, clause)).map((bounds, index) => ({
    id: newPartitionId(),
    name: into[index] ?? nextName(),
    bounds,
    level: old.level && withNewIds(old.level),
  }));
  return changePartitions(run, siblings, { drop: old.id, add, movesRows: true });
}

function requireLevel(partitioning: Partitioning | undefined, subject: string, at: Position): PartitionLevel {
  const level = declaredLevel(partitioning);
  if (level) return level;
  const hint = partitioning ? ". Its partitions are made as rows arrive, and DELETE removes them" : "";
  throw invalidPartition(`${subject} has no declared partitions${hint}`, at);
}

async function act(run: StatementRun, siblings: Siblings, action: PartitionAction): Promise<void> {
  const { table, definition, level, at } = siblings;
  if (action.kind === "attach") return attachPartition(run, siblings, action.other, action.bounds);
  if (action.kind === "detach") return detachPartition(run, siblings, action.other);
  if (action.kind === "add")
    return changePartitions(run, siblings, { add: await definePartitions(run, definition, level, [action.partition]) });
  const partition = await findPartition(run, siblings, action.partition);
  if (!partition && action.kind === "drop" && action.ifExists) return;
  if (!partition) throw missingPartition(siblings, action.partition);
  const { id } = partition;
  switch (action.kind) {
    case "alter":
      return act(
        run,
        { ...siblings, parent: id, level: requireLevel(partition.level, `Partition '${partition.name}'`, at) },
        action.action,
      );
    case "drop":
      return changePartitions(run, siblings, {
        drop: id,
        dependents: dependentsOf(run, table.catalog, action.cascade),
      });
    case "rename":
      return changePartitions(run, siblings, { rename: { id, name: action.to } });
    case "truncate":
      await takeRows(run, table, id);
      return;
    case "exchange":
      return exchangePartition(run, table, id, action.other);
    case "split":
      return split(run, siblings, partition, action);
  }
}

/** It takes several steps, so it must run in a transaction. */
export async function alterPartitions(
  run: StatementRun,
  table: TableName,
  action: PartitionAction,
  at: Position,
): Promise<void> {
  const definition = await describeOwned(run, table);
  const level = requireLevel(definition.partitioning, `Table '${fullName(table)}'`, at);
  return act(run, { table, definition, level, parent: definition.partitionOf?.partition.id, at }, action);
}
