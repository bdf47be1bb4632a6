/** PostgreSQL's functions that look something up in the session's catalog. */

import { TYPE_NAMES } from "../../../functions/postgres/system/type-names.ts";
import type { Expression } from "../../../plan/expression.ts";
import {
  bigint,
  call,
  caseWhen,
  cast,
  constant,
  isConstant,
  isNull,
  nullOf,
  TRUE,
  text,
} from "../../../plan/expression-builders.ts";
import type { LookupName } from "../../../spi/catalog-lookups.ts";
import { COLUMN_KEY_FACTOR, columnKey } from "../../../spi/catalog-lookups.ts";
import { TEMP_SCHEMA } from "../../../spi/writes.ts";
import type * as syntax from "../../../sql/syntax/expressions.ts";
import type { TypeAlias } from "../../../types/catalog-types.ts";
import {
  isReference,
  NAME,
  OID,
  REGCLASS,
  REGNAMESPACE,
  REGPROC,
  REGROLE,
  REGTYPE,
} from "../../../types/catalog-types.ts";
import { present, SkeinError } from "../../../types/errors.ts";
import { postgresTypeName } from "../../../types/postgres-types.ts";
import type { SqlType } from "../../../types/sql-type.ts";
import { BIGINT, BOOLEAN, isInteger, MAX_TIME_PRECISION, timestamptz, VARCHAR } from "../../../types/sql-type.ts";
import type { Clause } from "../../clause.ts";
import { convert, isUntyped, untyped } from "../../conversions.ts";
import { translate } from "../../expressions.ts";
import type { Scope } from "../../scope.ts";
import { entriesOf, lookUp, lookUpIn, withAlias } from "./lookups.ts";
import { databaseId, forOwnUser, hasPrivilege, relationId, SECURABLES } from "./privileges.ts";
import { findObject, nameOfObject } from "./references.ts";

interface CatalogFunction {
  readonly arities: readonly number[];
  /** Details cost a look at each table of a catalog that Skein does not store. */
  readonly reads?: "names" | "details";
  readonly build: (scope: Scope, ...args: Expression[]) => Expression;
}

const define = (
  arities: readonly number[],
  build: CatalogFunction["build"],
  reads: CatalogFunction["reads"] = "names",
): CatalogFunction => ({
  arities,
  build,
  reads,
});

const asOid = (value: Expression, scope: Scope): Expression => convert(value, OID, scope);

const byOid = (name: LookupName, type = VARCHAR, arities = [1]): CatalogFunction =>
  define(arities, (scope, oid) => lookUp(name, asOid(oid, scope), scope, type));

/** True for every object that exists: they are all in `pg_catalog`. */
const isBuiltIn = (found: Expression): Expression => caseWhen([[isNull(found), nullOf(BOOLEAN)]], TRUE);

function byColumn(name: LookupName, oid: Expression, position: Expression, scope: Scope): Expression {
  const table = call("$multiply", asOid(oid, scope), bigint(COLUMN_KEY_FACTOR));
  return lookUp(name, call("$add", table, convert(position, BIGINT, scope)), scope);
}

const choose = (flag: Expression | undefined, yes: () => Expression, no: () => Expression): Expression => {
  if (flag && flag.kind !== "constant") return caseWhen([[flag, yes()]], no());
  return flag?.value === true ? yes() : no();
};

function definition(
  kind: "index" | "constraint",
  oid: Expression,
  pretty: Expression | undefined,
  scope: Scope,
): Expression {
  const key = asOid(oid, scope);
  return choose(
    pretty && convert(pretty, BOOLEAN, scope),
    () => lookUp(kind === "index" ? "prettyIndexDefinitions" : "prettyConstraintDefinitions", key, scope),
    () => lookUp(`${kind}Definitions`, key, scope),
  );
}

function indexDefinition(scope: Scope, oid: Expression, column?: Expression, pretty?: Expression): Expression {
  if (!column) return definition("index", oid, undefined, scope);
  const position = convert(column, BIGINT, scope);
  return choose(
    position.kind === "constant" ? constant(position.value === "0", BOOLEAN) : call("$equal", position, bigint(0)),
    () => definition("index", oid, pretty, scope),
    () => byColumn("indexColumns", oid, position, scope),
  );
}

const COMMENTS: Readonly<Record<string, LookupName>> = {
  pg_class: "relationComments",
  pg_constraint: "constraintComments",
  pg_proc: "functionComments",
};

function objectComment(scope: Scope, oid: Expression, table: Expression = text("pg_class")): Expression {
  const key = asOid(oid, scope);
  const name = convert(table, VARCHAR, scope);
  const branches = Object.entries(COMMENTS)
    .filter(([each]) => name.kind !== "constant" || name.value === each)
    .map(([each, lookup]) => [call("$equal", name, text(each)), lookUp(lookup, key, scope)] as const);
  return caseWhen(branches, nullOf(VARCHAR));
}

/** A wrong name is an error where the statement spells both out. */
function requireColumn(table: Expression, column: Expression, scope: Scope): void {
  if (table.kind !== "constant" || column.kind !== "constant" || table.value === null || column.value === null) return;
  const names = entriesOf("columnNames", scope);
  const first = columnKey(Number(table.value), 1);
  for (let key = first; names.has(String(key)); key++) if (names.get(String(key)) === column.value) return;
  if (names.has(String(first))) throw new SkeinError("COLUMN_NOT_FOUND", `Column '${column.value}' does not exist`);
}

function serialSequence(scope: Scope, table: Expression, column: Expression): Expression {
  const oid = cast(relationId(convert(table, VARCHAR, scope), scope), VARCHAR);
  const name = convert(column, VARCHAR, scope);
  const key =
    oid.kind === "constant" && name.kind === "constant"
      ? text(`${oid.value} ${name.value}`)
      : call("concat", oid, text(" "), name);
  const found = lookUp("serialSequences", key, scope);
  if (isConstant(found, null)) requireColumn(oid, name, scope);
  return found;
}

function hasColumnPrivilege(scope: Scope, ...args: Expression[]): Expression {
  // The rules know of no columns, so only the column's existence counts.
  const column = present(args.at(-2));
  const answer = hasPrivilege(SECURABLES.any_column, args.toSpliced(-2, 1), scope);
  const table = relationId(present(args.at(-3)), scope);
  const name = isInteger(column.type) ? byColumn("columnNames", table, column, scope) : convert(column, VARCHAR, scope);
  requireColumn(table, name, scope);
  return caseWhen([[isNull(name), nullOf(BOOLEAN)]], answer);
}

function userName(scope: Scope, role: Expression): Expression {
  const oid = asOid(role, scope);
  const unknown = call("concat", text("unknown (OID="), cast(oid, VARCHAR), text(")"));
  return withAlias(call("coalesce", lookUp("roleNames", oid, scope), unknown), NAME);
}

const toReference = (type: SqlType & { readonly alias?: TypeAlias }): CatalogFunction => ({
  arities: [1],
  reads: type.alias === "regtype" ? undefined : "names",
  build(scope, name) {
    if (!isReference(type)) throw new Error("Only a reference has a name");
    return withAlias(nameOfObject(type.alias, findObject(type.alias, name, scope), scope), type);
  },
});

const relationSize = define([1, 2], (scope, table, fork = text("main")) => {
  const bytes = lookUp("bytes", relationId(table, scope), scope, BIGINT);
  return caseWhen(
    [[call("$equal", convert(fork, VARCHAR, scope), text("main")), bytes]],
    call("$multiply", bytes, bigint(0)),
  );
});

/** An index takes no space, but a second layout does, and counts as one. */
const indexesSize = define([1], (scope, table) => lookUp("layoutBytes", relationId(table, scope), scope, BIGINT));

export const CATALOG_FUNCTIONS: ReadonlyMap<string, CatalogFunction> = new Map(
  Object.entries({
    to_regclass: toReference(REGCLASS),
    to_regtype: toReference(REGTYPE),
    to_regnamespace: toReference(REGNAMESPACE),
    to_regproc: toReference(REGPROC),
    to_regrole: toReference(REGROLE),
    pg_typeof: {
      arities: [1],
      build: (_, value) => constant(isUntyped(value) ? "unknown" : postgresTypeName(value.type), REGTYPE),
    },
    pg_my_temp_schema: define([0], (scope) =>
      constant(entriesOf("regnamespaceIds", scope).get(TEMP_SCHEMA) ?? "0", OID),
    ),
    pg_postmaster_start_time: {
      arities: [0],
      build: (scope) =>
        convert(untyped(new Date(performance.timeOrigin).toISOString()), timestamptz(MAX_TIME_PRECISION), scope),
    },
    pg_table_is_visible: byOid("isVisible", BOOLEAN),
    pg_function_is_visible: define([1], (scope, oid) => isBuiltIn(lookUp("regprocNames", asOid(oid, scope), scope))),
    pg_type_is_visible: {
      arities: [1],
      build: (scope, oid) => isBuiltIn(lookUpIn(TYPE_NAMES, asOid(oid, scope), VARCHAR)),
    },
    pg_get_userbyid: define([1], userName),
    pg_get_viewdef: define([1, 2], (scope, view) => lookUp("viewDefinitions", relationId(view, scope), scope)),
    pg_get_ruledef: byOid("ruleDefinitions", VARCHAR, [1, 2]),
    pg_get_indexdef: define([1, 3], indexDefinition),
    pg_get_constraintdef: define([1, 2], (scope, oid, pretty) => definition("constraint", oid, pretty, scope)),
    pg_get_function_arguments: byOid("functionArguments"),
    pg_get_function_identity_arguments: byOid("functionArguments"),
    pg_get_function_result: byOid("functionResults"),
    pg_get_serial_sequence: define([2], serialSequence),
    obj_description: define([1, 2], objectComment, "details"),
    col_description: define([2], (scope, oid, column) => byColumn("columnComments", oid, column, scope), "details"),
    pg_relation_size: relationSize,
    pg_table_size: { ...relationSize, arities: [1] },
    pg_total_relation_size: define([1], (scope, table) =>
      call("$add", relationSize.build(scope, table), indexesSize.build(scope, table)),
    ),
    pg_indexes_size: indexesSize,
    pg_database_size: define([1], (scope, name) => lookUp("databaseBytes", databaseId(name, scope), scope, BIGINT)),
    has_table_privilege: define([2, 3], (scope, ...args) => hasPrivilege(SECURABLES.table, args, scope)),
    has_any_column_privilege: define([2, 3], (scope, ...args) => hasPrivilege(SECURABLES.any_column, args, scope)),
    has_sequence_privilege: define([2, 3], (scope, ...args) => hasPrivilege(SECURABLES.sequence, args, scope)),
    has_schema_privilege: define([2, 3], (scope, ...args) => hasPrivilege(SECURABLES.schema, args, scope)),
    has_database_privilege: define([2, 3], (scope, ...args) => hasPrivilege(SECURABLES.database, args, scope)),
    has_column_privilege: define([3, 4], hasColumnPrivilege, "details"),
    pg_has_role: define([2, 3], (scope, ...args) =>
      forOwnUser(args.at(-3), forOwnUser(args.at(-2), TRUE, scope), scope),
    ),
  } satisfies Record<string, CatalogFunction>),
);

export function translateCatalogFunction({ name, args }: syntax.Call, clause: Clause): Expression | undefined {
  const found = CATALOG_FUNCTIONS.get(name);
  if (!found) return undefined;
  if (!found.arities.includes(args.length))
    throw new SkeinError(
      "FUNCTION_NOT_FOUND",
      `${name} takes ${found.arities.join(" or ")} arguments, not ${args.length}`,
    );
  return found.build(clause.scope, ...args.map((argument) => translate(argument, clause)));
}
