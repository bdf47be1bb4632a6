/** ALTER TABLE, and what ALTER VIEW, ALTER SEQUENCE and ALTER INDEX share with it. */

import { qualify, type TableName } from "../../analyzer/names.ts";
import type { LoadedTable } from "../../analyzer/tables.ts";
import { refuseProperties } from "../../analyzer/writes/definitions.ts";
import { PARTITIONING, partitionFields } from "../../analyzer/writes/partition-fields.ts";
import type { TableMetadata } from "../../spi/connector.ts";
import type { TableDefinition } from "../../spi/writes.ts";
import { withColumnRenamed } from "../../sql/column-mentions.ts";
import { noEffectNotice } from "../../sql/grammar/maintenance.ts";
import type { TableConstraint } from "../../sql/syntax/constraints.ts";
import type * as syntax from "../../sql/syntax/definitions.ts";
import type { QualifiedName } from "../../sql/syntax/names.ts";
import type { Dialect } from "../../types/dialect.ts";
import type { Position } from "../../types/errors.ts";
import { present, SkeinError, withPosition } from "../../types/errors.ts";
import { alterPartitions } from "../partitions/alterations.ts";
import type { StatementRun } from "../statement-run.ts";
import { enforceChecks } from "../writes/constraints.ts";
import { requirePrivileges } from "../writes/rights.ts";
import { findRelation, ignoreErrors, localName } from "../writes/targets.ts";
import { retryOnConflict } from "../writes/write-rows.ts";
import { alterColumn } from "./alter-column.ts";
import {
  applyAlteration,
  atomically,
  changeCatalog,
  dependentsOf,
  describeOwned,
  findColumn,
  findOptional,
} from "./changes.ts";
import { defineColumn } from "./columns.ts";
import { addConstraints, defineConstraints } from "./constraints.ts";
import { alterIndex } from "./indexes.ts";
import { changeLayouts, isLayoutChange, reportDroppedLayouts } from "./layouts.ts";
import { optimizeTable } from "./optimize.ts";

type Change<Kind> = Extract<syntax.TableChange, { kind: Kind }>;

/** As in PostgreSQL, a bare new name keeps the table in its schema. */
function rename(run: StatementRun, table: TableName, { parts, at }: QualifiedName): Promise<void> {
  const to = withPosition(at, () => qualify(parts, table));
  if (to.catalog !== table.catalog)
    throw new SkeinError("NOT_SUPPORTED", "RENAME cannot move it to another catalog", at);
  return changeCatalog(run, table.catalog, { kind: "rename", table: localName(table), to: localName(to) }, at);
}

function renameColumn(
  run: StatementRun,
  table: LoadedTable,
  { column: written, to, at }: Change<"renameColumn">,
): Promise<void> {
  const column = findColumn({ columns: table.metadata.columns.filter(({ hidden }) => !hidden) }, written, run, at).name;
  const rewrite = (sql: string, dialect: Dialect): string => withColumnRenamed(sql, dialect, column, to);
  return changeCatalog(run, table.catalog, { kind: "renameColumn", table: localName(table), column, to, rewrite }, at);
}

async function addColumn(
  run: StatementRun,
  table: TableName,
  { column: declared, constraints, ifNotExists }: Change<"addColumn">,
): Promise<void> {
  const { columns } = await describeOwned(run, table);
  if (ifNotExists && columns.some(({ name }) => name === declared.name)) return;
  const { column, createSequence } = await defineColumn(run, table, declared);
  await createSequence?.();
  await ignoreErrors(["COLUMN_ALREADY_EXISTS"], ifNotExists, () =>
    applyAlteration(run, table, { kind: "addColumn", column }, declared.at),
  );
  if (constraints.length > 0) await addDeclared(run, table, constraints, declared.at);
}

async function addDeclared(
  run: StatementRun,
  table: TableName,
  declared: readonly TableConstraint[],
  at: Position,
): Promise<void> {
  await addConstraints(run, table, await defineConstraints(run, table, await describeOwned(run, table), declared), at);
}

async function validateConstraint(
  run: StatementRun,
  table: TableName,
  { name, at }: Change<"validateConstraint">,
): Promise<void> {
  const verify = (rows: TableMetadata, { checks = [] }: TableDefinition): Promise<void> =>
    enforceChecks(
      run,
      table,
      checks.filter((check) => check.name === name),
      rows,
    );
  if ((await describeOwned(run, table)).foreignKeys?.some((key) => key.name === name)) {
    run.client.notify(`Foreign key '${name}' is not enforced, so no row was checked`);
  }
  return applyAlteration(run, table, { kind: "changeConstraint", name, to: { notValid: undefined } }, at, { verify });
}

export async function changeTable(run: StatementRun, table: LoadedTable, change: syntax.TableChange): Promise<void> {
  const { at } = change;
  switch (change.kind) {
    case "ignored":
      return run.client.notify(noEffectNotice(change.what));
    case "rename":
      return rename(run, table, change.to);
    case "setSchema":
      return rename(run, table, { parts: [change.schema, table.name], at });
    case "renameColumn":
      return ignoreErrors(["COLUMN_NOT_FOUND"], change.ifExists, () => renameColumn(run, table, change));
    case "addColumn":
      return addColumn(run, table, change);
    case "dropColumn":
      return ignoreErrors(["COLUMN_NOT_FOUND"], change.ifExists, async () => {
        const definition = await describeOwned(run, table);
        const column = findColumn(definition, change.column, run, at).name;
        await applyAlteration(
          run,
          table,
          { kind: "dropColumn", column, dependents: dependentsOf(run, table.catalog, change.cascade) },
          at,
        );
        await reportDroppedLayouts(run, table, definition);
      });
    case "alterColumn":
      return alterColumn(run, table, change.column, change.change, at);
    case "addConstraint":
      return addDeclared(run, table, [change.constraint], at);
    case "dropConstraint": {
      const dependents = dependentsOf(run, table.catalog, change.cascade);
      return ignoreErrors(["NOT_FOUND"], change.ifExists, () =>
        applyAlteration(run, table, { kind: "dropConstraint", name: change.name, dependents }, at),
      );
    }
    case "renameConstraint":
      return applyAlteration(run, table, { kind: "changeConstraint", name: change.name, to: { name: change.to } }, at);
    case "validateConstraint":
      return validateConstraint(run, table, change);
    case "setProperties": {
      refuseProperties(change.properties.filter(({ name }) => name !== PARTITIONING));
      const fields = partitionFields(present(change.properties.at(-1)).value, await describeOwned(run, table));
      return applyAlteration(run, table, { kind: "partition", fields }, at);
    }
    case "setSortKey":
      return applyAlteration(run, table, { kind: "sort", columns: change.columns }, at);
    case "addLayout":
    case "dropLayout":
      return changeLayouts(run, table, change);
    case "optimize":
      return optimizeTable(run, table, at);
    case "changePartitions":
      return alterPartitions(run, table, change.action, at);
    case "setDistribution":
      return applyAlteration(
        run,
        table,
        { kind: "distribute", distribution: change.distribution, reorganize: change.reorganize },
        at,
      );
  }
}

/** A view or a sequence takes these too. */
const FOR_ANY_RELATION: readonly syntax.TableChange["kind"][] = ["ignored", "rename", "setSchema", "renameColumn"];

/** A materialized view takes these as well. */
const FOR_ANY_LAYOUT: readonly syntax.TableChange["kind"][] = [
  "setDistribution",
  "setSortKey",
  "setProperties",
  "addLayout",
  "dropLayout",
];

/** These take several steps, or rely on the definition that they have read. */
function needsTransaction(change: syntax.TableChange): boolean {
  if (change.kind !== "addColumn") return ["alterColumn", "addConstraint", "changePartitions"].includes(change.kind);
  return change.constraints.length > 0 || Boolean(change.column.isSerial || change.column.identity);
}

export async function alterTable(statement: syntax.AlterTable, run: StatementRun): Promise<void> {
  const { target, name, ifExists, changes } = statement;
  if (target === "index") return alterIndex(statement, run);
  const found = await findOptional(run, name, ifExists);
  if (!found) return;
  requirePrivileges(run, found, ["OWNERSHIP"]);
  const applyAll = async (inner: StatementRun): Promise<void> => {
    for (const change of changes) {
      // PostgreSQL's ALTER TABLE renames a relation of any kind.
      const isLenient =
        target === "table" && (change.kind === "ignored" || run.context.environment.dialect === "postgresql");
      const kind = FOR_ANY_RELATION.includes(change.kind) ? (isLenient ? undefined : target) : "table";
      const otherKind = FOR_ANY_LAYOUT.includes(change.kind) ? "materialized view" : undefined;
      await changeTable(inner, await findRelation(inner, name, kind, otherKind), change);
    }
  };
  // Layouts are built while the table's writers go on.
  const locked = changes.every(isLayoutChange) ? undefined : found;
  if (changes.length > 1 || changes.some(needsTransaction)) return atomically(run, found.catalog, applyAll, locked);
  return retryOnConflict(run, () => applyAll(run));
}
