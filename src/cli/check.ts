/** `skein check`. */
import { pluralize } from "../config/units.ts";
import type { EngineFlags } from "../server/engine-options.ts";
import { checkWarehouse, repairWarehouse } from "../warehouse/check.ts";
import { withWarehouses } from "./warehouses.ts";

export interface CheckFlags extends Pick<EngineFlags, "data" | "etc"> {
  readonly repair?: boolean;
  readonly acceptLoss?: boolean;
}

export function runCheck(folder: string | undefined, flags: CheckFlags): Promise<number> {
  const access = flags.acceptLoss ? "acceptLoss" : flags.repair ? "write" : "read";
  return withWarehouses(flags, async (open) => {
    const warehouse = open(access, folder);
    if (access !== "read") await repairWarehouse(warehouse);
    const { tables, files, withoutChecksum, damage, strays, quarantined } = await checkWarehouse(warehouse);
    const lines = [...damage, ...strays.map((place) => `Not in the metadata: ${place}`)];
    if (quarantined > 0) lines.push(`In quarantine: ${pluralize(quarantined, "file")}`);
    if (withoutChecksum > 0) {
      lines.push(
        `Without a checksum, so checked by size only: ${pluralize(withoutChecksum, "file")}. --repair adds them`,
      );
    }
    const verdict = damage.length > 0 ? `${damage.length} missing or damaged` : "no damage";
    lines.push(`Checked ${pluralize(tables, "table")} with ${pluralize(files, "file")}: ${verdict}`);
    process.stdout.write(`${lines.join("\n")}\n`);
    return damage.length > 0 ? 1 : 0;
  });
}
