/** The steps that statements which define things share. */

import type { Analysis } from "../../analyzer/analysis.ts";
import type { TableName } from "../../analyzer/names.ts";
import type { LoadedTable } from "../../analyzer/tables.ts";
import { planCopy } from "../../analyzer/writes/rewrites.ts";
import type { StoredRows } from "../../analyzer/writes/rows.ts";
import type { Expression } from "../../plan/expression.ts";
import { accessDenied, accessOf } from "../../spi/access.ts";
import type { Alteration, CatalogChange, Dependents } from "../../spi/alterations.ts";
import type { TableMetadata, WriteResult } from "../../spi/connector.ts";
import type { ColumnDefinition, ReplacedRows, TableDefinition, TableRewrite } from "../../spi/writes.ts";
import { columnCalled } from "../../sql/column-mentions.ts";
import type { QualifiedName } from "../../sql/syntax/names.ts";
import type { Position } from "../../types/errors.ts";
import { SkeinError } from "../../types/errors.ts";
import { didYouMean } from "../../types/suggestions.ts";
import type { StatementRun } from "../statement-run.ts";
import { requireRightTo } from "../writes/rights.ts";
import type { RelationKind } from "../writes/targets.ts";
import {
  catalogWriter,
  findRelation,
  ignoreAbsence,
  localName,
  withErrorPosition,
  writerOf,
} from "../writes/targets.ts";
import { closeAfter, retryOnConflict, rowCopier, sendRows } from "../writes/write-rows.ts";

export async function changeCatalog(
  run: StatementRun,
  catalog: string,
  what: CatalogChange,
  at: Position,
): Promise<void> {
  await requireRightTo(run, catalog, what);
  const part = run.catalogs.get(catalog)?.loader?.change ? "loader" : "manager";
  await withErrorPosition(at, async () => catalogWriter(run, catalog, part).change?.(run.context, what));
}

/** All of the changes that `work` makes to the catalog, or none. The writers of `table` wait meanwhile. */
export function atomically<T>(
  run: StatementRun,
  catalog: string,
  work: (run: StatementRun) => Promise<T>,
  table?: TableName,
): Promise<T> {
  const manager = run.catalogs.get(catalog)?.manager;
  if (!manager) return work(run);
  return retryOnConflict(run, () =>
    manager.atomically(run.context, (context) => work(run.with({ context })), table && localName(table)),
  );
}

/** Undefined if there is none and that is allowed. */
export async function findOptional(
  run: StatementRun,
  name: QualifiedName,
  ifExists: boolean,
  kind?: RelationKind,
  otherKind?: RelationKind,
): Promise<LoadedTable | undefined> {
  let found: LoadedTable | undefined;
  await ignoreAbsence(ifExists, async () => {
    found = await findRelation(run, name, kind, otherKind);
  });
  return found;
}

export function dependentsOf(run: StatementRun, catalog: string, cascade: boolean): Dependents {
  const otherwise = run.context.environment.dialect === "postgresql" ? "refuse" : "leave";
  return {
    action: cascade ? "drop" : otherwise,
    onFound(relation, description) {
      const held = accessOf(run.context).privileges(catalog, relation.schema, relation.name);
      // The user may not be meant to know its name.
      if (cascade ? !held.includes("OWNERSHIP") : held.length === 0) {
        throw accessDenied("drop what another user's table or view depends on");
      }
      if (cascade) run.client.notify(`CASCADE also drops ${description}`);
    },
  };
}

export function describeOwned(run: StatementRun, table: TableName): Promise<TableDefinition> {
  return writerOf(run, table, "manager", ["OWNERSHIP"]).describe(run.context, localName(table));
}

export function findColumn(
  { columns }: Pick<TableDefinition, "columns">,
  name: string,
  run: StatementRun,
  at: Position,
): ColumnDefinition {
  const names = columns.map((column) => column.name);
  const stored = columnCalled(name, names, run.context.environment.dialect ?? "trino");
  const column = columns.find((candidate) => candidate.name === stored);
  if (column) return column;
  throw new SkeinError("COLUMN_NOT_FOUND", `Column '${name}' does not exist${didYouMean(name, names)}`, at);
}

export interface AlterationSteps {
  /** The new value of a column, where rows are written again. */
  readonly compute?: (column: ColumnDefinition, old: StoredRows, analysis: Analysis) => Expression | undefined;
  /** Throws if the table's rows, which it has some of, do not fit its new definition. */
  readonly verify?: (rows: TableMetadata, definition: TableDefinition) => Promise<void>;
}

export function applyAlteration(
  run: StatementRun,
  table: TableName,
  alteration: Alteration,
  at: Position,
  { compute, verify }: AlterationSteps = {},
): Promise<void> {
  const begin = (): Promise<TableRewrite> =>
    writerOf(run, table, "manager", ["OWNERSHIP"]).alter(run.context, localName(table), alteration);
  const rewriteRows = async (
    write: TableRewrite,
    { table: old, rows }: ReplacedRows,
  ): Promise<readonly WriteResult[]> => {
    const plan = await run.analyze([], (analysis) =>
      planCopy(table, old, write.definition.columns, analysis, (column, stored) => compute?.(column, stored, analysis)),
    );
    return sendRows(run, table, plan, await write.destination(rows));
  };
  return retryOnConflict(run, async () =>
    closeAfter(await withErrorPosition(at, begin), async (write) => {
      const results = write.replaced ? await rewriteRows(write, write.replaced) : [];
      const rows = verify && write.rowsToCheck?.(results).all;
      if (rows) await verify(rows, write.definition);
      await write.commit(results, { copyRows: rowCopier(run, table) });
    }),
  );
}
