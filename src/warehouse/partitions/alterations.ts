/** Plans the changes of declared partitions. They conflict only with writes to the partitions that they affect. */

import type { Alteration, PartitionChange } from "../../spi/alterations.ts";
import { declaredLevel, defaultPartition } from "../../spi/partitions.ts";
import type { TableName } from "../../spi/writes.ts";
import { present, SkeinError } from "../../types/errors.ts";
import { applyAlteration } from "../catalog/alterations.ts";
import { conflict, currentVersionOf, withRelations } from "../catalog/changes.ts";
import { mapConstraints } from "../catalog/constraints.ts";
import { afterAlteration, dropRelations } from "../catalog/dependencies.ts";
import { displayName, requireTable } from "../catalog/names.ts";
import { requireLayoutsHoldPartitionColumns } from "../layouts/definitions.ts";
import type { StoredTable, WarehouseSnapshot } from "../model.ts";
import type { AlterationPlan } from "../writing/alteration.ts";
import type { WritePlan } from "../writing/write.ts";
import { requireSamePartitions, requireSameRowsIn } from "./conflicts.ts";
import { withPartitionsChanged } from "./definition.ts";
import { requireLocalKeys } from "./level-rules.ts";
import type { StoredLevel } from "./levels.ts";
import { filesNear, filesOfPartition, idsWithin, partitionIdOf, pathTo } from "./levels.ts";
import { alterTablesUnder, attach, detach, sharedWithParent, withoutPartition } from "./partition-tables.ts";
import type { Part } from "./parts.ts";
import { asTable, columnsOfPart, findPart, lastStep, partitionTables, requireRoot } from "./parts.ts";

function levelUnder(table: StoredTable, parent: number | undefined): StoredLevel {
  const level =
    parent === undefined ? declaredLevel(table.partitioning) : pathTo(table, parent).at(-1)?.partition.level;
  if (!level) throw conflict(table, "lost a partition");
  return level;
}

function planPartitionChange(
  seen: WarehouseSnapshot,
  before: StoredTable,
  alteration: PartitionChange,
): AlterationPlan {
  const { parent, drop, add = [], movesRows, attaches, detaches, dependents } = alteration;
  const after = withPartitionsChanged(before, alteration);
  const level = levelUnder(before, parent);
  const dropped = level.partitions.find(({ id }) => id === drop);
  const fallback = idsWithin(add.length > 0 && !dropped ? defaultPartition(level) : undefined);
  const claimed =
    fallback.size === 0
      ? []
      : add
          .flatMap(({ bounds }) => filesNear(before, level, bounds))
          .filter((file) => fallback.has(partitionIdOf(file)));
  const moved = dropped && movesRows ? filesOfPartition(before, { level, partition: dropped }) : [];
  const attached = attaches && requireTable(seen, attaches);

  function withTablesChanged(snapshot: WarehouseSnapshot, root: StoredTable): WarehouseSnapshot {
    if (attached) return attach(snapshot, root, attached, present(add[0]).id);
    const tables = partitionTables(snapshot, root, idsWithin(dropped));
    if (detaches) return detach(snapshot, present(tables.find((part) => lastStep(part).partition.id === drop)));
    return dropRelations(
      snapshot,
      tables.map(({ own }) => own),
      dependents,
    );
  }

  const change: WritePlan["change"] = (added, removed) => (snapshot) => {
    if (!movesRows && added.some((file) => !fallback.has(partitionIdOf(file)))) {
      throw new SkeinError(
        "CONSTRAINT_VIOLATION",
        `The default partition of ${displayName(before)} has rows that belong in the new one. SPLIT DEFAULT PARTITION moves them`,
      );
    }
    const now = currentVersionOf(snapshot, before);
    const fallbackNow = defaultPartition(levelUnder(now, parent))?.id;
    if (add.length > 0 && fallbackNow !== defaultPartition(level)?.id) throw conflict(before, "was altered");
    requireSameRowsIn(now, before, new Set([...fallback, ...idsWithin(dropped)]));
    if (added.length > 0)
      requireSamePartitions(withPartitionsChanged(now, alteration), after, added.map(partitionIdOf));
    const kept = { ...now, files: now.files.with({ added, removed }) };
    const rest = drop === undefined ? kept : withoutPartition(kept, drop);
    return withRelations(withTablesChanged(snapshot, now), [
      requireLayoutsHoldPartitionColumns(now, withPartitionsChanged(rest, { ...alteration, drop: undefined })),
    ]);
  };
  return {
    before,
    after,
    change,
    rewritten: [...new Map([...claimed, ...moved].map((file) => [file.name, file])).values()],
  };
}

/** A partition that is a table has constraints, defaults and indexes of its own. */
function planOwnAlteration(seen: WarehouseSnapshot, part: Part, alteration: Alteration): AlterationPlan {
  const { root, own } = part;
  const isOwn =
    alteration.kind === "changeColumn"
      ? !alteration.to.type
      : ["addConstraints", "dropConstraint", "changeConstraint"].includes(alteration.kind);
  if (!own || !isOwn) throw sharedWithParent(part.name);
  const altered = applyAlteration(seen, own, alteration);
  requireLocalKeys({ ...altered, partitioning: lastStep(part).partition.level });
  const before = asTable(seen, part);
  const after = {
    ...before,
    columns: columnsOfPart({ ...part, own: altered }),
    ...mapConstraints(altered, (each) => each),
  };
  const change: WritePlan["change"] = () => (snapshot) => {
    const now = currentVersionOf(snapshot, root);
    requireSameRowsIn(now, root, idsWithin(lastStep(part).partition));
    // Writes that are under way have not seen the new constraint.
    const outdating = withRelations(snapshot, [{ ...now, layoutVersion: now.layoutVersion + 1 }]);
    const changed = withRelations(outdating, [applyAlteration(snapshot, currentVersionOf(snapshot, own), alteration)]);
    return alterTablesUnder(
      afterAlteration(changed, currentVersionOf(changed, own), alteration),
      snapshot,
      own,
      alteration,
    );
  };
  return { before, after, change, rewritten: [] };
}

/** Undefined for an ordinary alteration of a table that is no partition. */
export function planPartitionAlteration(
  seen: WarehouseSnapshot,
  name: TableName,
  alteration: Alteration,
): AlterationPlan | undefined {
  const part = findPart(seen, name);
  if (alteration.kind === "changePartitions") return planPartitionChange(seen, requireRoot(seen, name), alteration);
  return part && planOwnAlteration(seen, part, alteration);
}
