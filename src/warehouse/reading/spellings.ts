import type { Spellings, StatementContext } from "../../spi/connector.ts";
import { splitSuffix } from "../../spi/history.ts";
import { TEMP_SCHEMA } from "../../spi/writes.ts";
import { isReservedSchema, storedSchema } from "../catalog/names.ts";
import type { Sessions } from "../catalog/sessions.ts";
import { hasLayouts } from "../layouts/layout-tables.ts";
import type { StoredRelation, WarehouseSnapshot } from "../model.ts";
import { findRelation } from "../model.ts";

/** For each snapshot, its relations that have capitals in their names. Most warehouses have none. */
const capitalized = new WeakMap<WarehouseSnapshot, readonly StoredRelation[]>();

function capitalizedIn(snapshot: WarehouseSnapshot): readonly StoredRelation[] {
  const found =
    capitalized.get(snapshot) ?? [...snapshot.relations.values()].filter(({ name }) => name !== name.toLowerCase());
  capitalized.set(snapshot, found);
  return found;
}

function relationsCalled(snapshot: WarehouseSnapshot, schema: string, lower: string): StoredRelation[] {
  const plain = findRelation(snapshot, { schema, name: lower });
  const others = capitalizedIn(snapshot).filter((each) => each.schema === schema && each.name.toLowerCase() === lower);
  return plain ? [plain, ...others] : others;
}

/** Of a name such as `t$snapshots` or `t$layout_by_day`. */
function suffixedSpellings(snapshot: WarehouseSnapshot, schema: string, lower: string): string[] {
  const { base, suffix } = splitSuffix(lower);
  if (suffix === undefined) return [];
  return relationsCalled(snapshot, schema, base).flatMap((table) => {
    const layouts = hasLayouts(table) ? table.layouts.map(({ name }) => `layout_${name}`) : [];
    const spelled = layouts.filter((each) => each.toLowerCase() === suffix);
    return (spelled.length > 0 ? spelled : [suffix]).map((each) => `${table.name}$${each}`);
  });
}

export function warehouseSpellings(sessions: Sessions): Spellings {
  return {
    async ofSchema(context, schema) {
      const lower = schema.toLowerCase();
      if (isReservedSchema(lower)) return [];
      return [...(await sessions.snapshot(context)).schemas].filter((name) => name.toLowerCase() === lower);
    },
    async ofTable(context, schema, table) {
      const stored = readableSchema(sessions, context, schema);
      if (stored === undefined) return [];
      const snapshot = await sessions.snapshot(context);
      const lower = table.toLowerCase();
      const own = relationsCalled(snapshot, stored, lower).map(({ name }) => name);
      return own.length > 0 ? own : suffixedSpellings(snapshot, stored, lower);
    },
  };
}

/**
 * The stored schema, if it may have relations. Every unqualified name is tried as a TEMP table, which must not open and
 * lock a warehouse that is not needed.
 */
export function readableSchema(sessions: Sessions, context: StatementContext, schema: string): string | undefined {
  const stored = storedSchema(context, schema);
  if (stored === undefined || schema !== TEMP_SCHEMA) return stored;
  return context.transactionId !== undefined || sessions.commitLog.hasTempTables(stored) ? stored : undefined;
}
