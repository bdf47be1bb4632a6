import type { Alteration } from "../../spi/alterations.ts";
import { applyAlteration } from "../catalog/alterations.ts";
import { currentVersionOf } from "../catalog/changes.ts";
import { isSamePlacement } from "../catalog/definitions.ts";
import { afterAlteration } from "../catalog/dependencies.ts";
import { requireColumn } from "../catalog/names.ts";
import type { DataFile, StoredTable, WarehouseSnapshot } from "../model.ts";
import { alterTablesUnder } from "../partitions/partition-tables.ts";
import { hasOtherHashes } from "../reading/handles.ts";
import { changeLayout } from "./conflicts.ts";
import type { WritePlan } from "./write.ts";

export interface AlterationPlan extends Pick<WritePlan, "after" | "change" | "reassignsSlots" | "changedColumns"> {
  readonly before: StoredTable;
  /** The files whose rows are written again. */
  readonly rewritten: readonly DataFile[] | "all";
}

/** Undefined where the second layouts are written again too, whatever columns they have. */
function changedColumns(after: StoredTable, alteration: Alteration): number[] | undefined {
  switch (alteration.kind) {
    case "addColumn":
      return [requireColumn(after.columns, alteration.column.name).id];
    case "changeColumn":
      return [requireColumn(after.columns, alteration.column).id];
    case "distribute":
      return alteration.reorganize ? undefined : [];
    case "partition":
      return undefined;
    default:
      return [];
  }
}

/** For a change of a whole table's columns, constraints or layout. */
export function planAlteration(
  seen: WarehouseSnapshot,
  before: StoredTable,
  alteration: Alteration,
  fingerprint: string,
): AlterationPlan {
  const after = applyAlteration(seen, before, alteration);
  const change: WritePlan["change"] = (added, removed) => (snapshot) => {
    const altered = changeLayout(before, after, added, removed)(snapshot);
    return alterTablesUnder(
      afterAlteration(altered, currentVersionOf(altered, after), alteration),
      snapshot,
      before,
      alteration,
    );
  };
  const rewrites =
    !isSamePlacement(before.placement, after.placement) ||
    JSON.stringify(before.partitioning) !== JSON.stringify(after.partitioning) ||
    (alteration.kind === "sort" && after.sortKey.some((id, index) => id !== before.sortKey[index])) ||
    (alteration.kind === "changeColumn" && alteration.rewrites) ||
    (alteration.kind === "addColumn" && alteration.column.default !== undefined) ||
    (alteration.kind === "distribute" && (alteration.reorganize || hasOtherHashes(before.files, fingerprint)));
  const reassignsSlots = alteration.kind === "distribute" || before.placement.kind !== after.placement.kind;
  return {
    before,
    after,
    change,
    reassignsSlots,
    changedColumns: changedColumns(after, alteration),
    rewritten: rewrites && before.files.count > 0 ? "all" : [],
  };
}
