/** The statements that create, rename and drop schemas. */

import { resolveSchemaName } from "../../analyzer/name-resolution.ts";
import { refuseProperties } from "../../analyzer/writes/definitions.ts";
import type { CatalogChange } from "../../spi/alterations.ts";
import { noEffectNotice } from "../../sql/grammar/maintenance.ts";
import type * as syntax from "../../sql/syntax/definitions.ts";
import type { QualifiedName } from "../../sql/syntax/names.ts";
import type { StatementRun } from "../statement-run.ts";
import { ignoreAbsence, ignoreErrors, withErrorPosition } from "../writes/targets.ts";
import { changeCatalog, dependentsOf } from "./changes.ts";
import { forEachAtomically } from "./drops.ts";
import { takeOwnProperties } from "./own-properties.ts";

async function changeSchema(
  run: StatementRun,
  name: QualifiedName,
  what: (schema: string, catalog: string) => CatalogChange,
): Promise<void> {
  const { catalog, schema } = await withErrorPosition(name.at, () => resolveSchemaName(run, name.parts));
  return changeCatalog(run, catalog, what(schema, catalog), name.at);
}

export async function createSchema(
  { name, ifNotExists, owner, properties }: syntax.CreateSchema,
  run: StatementRun,
): Promise<void> {
  function creation(schema: string, catalog: string): CatalogChange {
    const { own, others } = takeOwnProperties(properties, run.catalogs.get(catalog)?.loader?.schemaProperties);
    refuseProperties(others);
    return { kind: "createSchema", schema, properties: own };
  }
  await ignoreErrors(["SCHEMA_ALREADY_EXISTS"], ifNotExists, () => changeSchema(run, name, creation));
  if (owner !== undefined) run.client.notify(noEffectNotice("AUTHORIZATION", "OWNER TO"));
}

export const dropSchema = ({ names, ifExists, cascade }: syntax.DropSchema, outer: StatementRun): Promise<void> =>
  forEachAtomically(outer, names, (name, run) =>
    ignoreAbsence(ifExists, () =>
      changeSchema(run, name, (schema, catalog) => ({
        kind: "dropSchema",
        schema,
        cascade,
        dependents: dependentsOf(run, catalog, cascade),
      })),
    ),
  );

export const renameSchema = ({ name, to }: syntax.RenameSchema, run: StatementRun): Promise<void> =>
  changeSchema(run, name, (schema) => ({ kind: "renameSchema", schema, to }));
