/** Kernel SQL for the slot of a stored row. */
import { createHash } from "node:crypto";
import type { Kernel } from "../../kernel/kernel.ts";
import { expressionSql } from "../../kernel/relations.ts";
import { memoize, newColumn } from "../../plan/expression.ts";
import { callWith, constant } from "../../plan/expression-builders.ts";
import { present, SkeinError } from "../../types/errors.ts";
import { SLOT_COUNT } from "../../types/slots.ts";
import * as types from "../../types/sql-type.ts";
import type { Environment, Value } from "../../types/values.ts";
import { hashColumns, type StoredTable } from "../model.ts";

export interface DataFileColumn {
  readonly id: number;
  readonly type: types.SqlType;
}

export type SlotRule =
  | { readonly kind: "hash"; readonly keys: readonly DataFileColumn[]; readonly fingerprint: string }
  | { readonly kind: "random" | "replicated" };

/** The column in which a random table keeps its slots. */
export const STORED_SLOT = "slot";

export const storedName = (columnId: number): string => `c${columnId}`;

export const fileColumn = ({ id, type }: DataFileColumn): DataFileColumn => ({ id, type });

/** Slots do not depend on the session. */
export const NO_SESSION: Environment = {
  user: "",
  catalog: undefined,
  schema: undefined,
  timeZone: "UTC",
  startTime: 0,
};

export function slotSql(rule: SlotRule): string {
  if (rule.kind !== "hash") return STORED_SLOT;
  const keys = new Map(rule.keys.map(({ id, type }) => [newColumn("key", type), storedName(id)]));
  return expressionSql(callWith("$slot", [...keys.keys()]), keys, NO_SESSION);
}

export const partitionSql = (rule: SlotRule, partitions: number): string =>
  `(CAST(${slotSql(rule)} AS BIGINT) * ${partitions} // ${SLOT_COUNT})`;

/** A value of each way that the kernel hashes. Changing these makes every stored table look foreign. */
const SAMPLES: readonly (readonly [Value, types.SqlType])[] = [
  [null, types.BIGINT],
  [true, types.BOOLEAN],
  ["-7", types.BIGINT],
  ["2.5", types.DOUBLE],
  ["-123456789012345678901.25", types.decimal(30, 2)],
  ["skein", types.VARCHAR],
  ["longer than a string that is stored inline", types.VARCHAR],
  ["00ff", types.VARBINARY],
  ["2001-02-03", types.DATE],
  ["04:05:06", types.time(0)],
  ["2001-02-03 04:05:06", types.timestamp(0)],
  ["12151fd2-7586-11e9-8f9e-2a86e4085a59", types.UUID],
];

/** Tells apart kernels that would give a row different slots. */
export const hashFingerprint: (kernel: Kernel) => Promise<string> = memoize(async (kernel: Kernel) => {
  const samples = SAMPLES.map(([value, type]) => constant(value, type));
  const slots = [...samples.map((sample) => [sample]), samples].map((keys) =>
    expressionSql(callWith("$slot", keys), new Map(), NO_SESSION),
  );
  const [row] = await kernel.run(`SELECT concat_ws(',', ${slots.join(", ")}) AS slots`);
  return createHash("sha256")
    .update(String(present(row).slots))
    .digest("hex")
    .slice(0, 12);
});

export function slotRuleOf(table: StoredTable, fingerprint: string): SlotRule {
  const { kind } = table.placement;
  return kind === "hash" ? { kind, keys: hashColumns(table).map(fileColumn), fingerprint } : { kind };
}

/** A worker that hashed differently from the coordinator would silently lose rows. */
export async function requireSameHash(kernel: Kernel, rule: SlotRule): Promise<void> {
  if (rule.kind !== "hash" || rule.fingerprint === (await hashFingerprint(kernel))) return;
  throw new SkeinError(
    "CONFIGURATION_INVALID",
    "This worker hashes rows differently from the coordinator. Run the same release of Skein on both",
  );
}
