/** What each kind of statement does. The type checker keeps the table complete. */

import type { PostgresStatement } from "./syntax/postgres-commands.ts";
import type { NamedQuery } from "./syntax/queries.ts";
import type { Write } from "./syntax/statements.ts";

export interface StatementTraits {
  /** It may change schemas, tables or views, which a transaction can roll back. */
  readonly writes?: true;
  /** It returns rows and has no effects, so it is safe to run just to learn its columns. */
  readonly onlyReturnsRows?: true;
  /** Its result is a count of rows. */
  readonly countsRows?: true;
  /** It has a query plan, which EXPLAIN can show. */
  readonly hasPlan?: true;
}

const DML: StatementTraits = { writes: true, countsRows: true, hasPlan: true };
const DDL: StatementTraits = { writes: true };
const REPORT: StatementTraits = { onlyReturnsRows: true };
const SESSION: StatementTraits = {};

const TRAITS: Readonly<Record<PostgresStatement["kind"], StatementTraits>> = {
  query: { onlyReturnsRows: true, hasPlan: true },

  insert: DML,
  update: DML,
  delete: DML,
  merge: DML,
  createTableAs: DML,
  copyFrom: { writes: true, countsRows: true },
  copyIn: { writes: true, countsRows: true },
  // No transaction covers the files that it makes.
  copyTo: { countsRows: true },
  copyOut: { countsRows: true },

  createSchema: DDL,
  dropSchema: DDL,
  renameSchema: DDL,
  createTable: DDL,
  alterTable: DDL,
  drop: DDL,
  truncate: DDL,
  restoreTable: DDL,
  undropTable: DDL,
  expireSnapshots: DDL,
  createView: DDL,
  createMaterializedView: { writes: true, countsRows: true },
  refreshMaterializedView: { writes: true, countsRows: true },
  createIndex: DDL,
  createSequence: DDL,
  alterSequence: DDL,
  unneeded: {},
  comment: DDL,

  showCatalogs: REPORT,
  showSchemas: REPORT,
  showTables: REPORT,
  showFunctions: REPORT,
  showSession: REPORT,
  showColumns: REPORT,
  showCreate: REPORT,
  showStats: REPORT,
  showDistribution: REPORT,
  showParameter: REPORT,
  adviseDistribution: REPORT,
  recordAdvice: REPORT,
  verifyAdvice: REPORT,
  describeInput: REPORT,
  describeOutput: REPORT,

  // The statement that these run is not parsed yet, and may be any.
  execute: { writes: true },
  executeImmediate: { writes: true },
  // EXPLAIN ANALYZE runs its statement: see `mayWrite`.
  explain: {},
  callProcedure: {},
  analyze: { countsRows: true },

  setSession: SESSION,
  resetSession: SESSION,
  setSearchPath: SESSION,
  showSearchPath: REPORT,
  setTimeZone: SESSION,
  setParameter: SESSION,
  setTransaction: SESSION,
  noEffect: SESSION,
  discardTemp: SESSION,
  resetAll: SESSION,
  discardAll: SESSION,
  use: SESSION,
  prepare: SESSION,
  deallocate: SESSION,
  deallocateAll: SESSION,
  startTransaction: SESSION,
  commit: SESSION,
  rollback: SESSION,
  savepoint: SESSION,
  release: SESSION,
  rollbackTo: SESSION,
  lock: { writes: true },
  declareCursor: SESSION,
  fetch: SESSION,
  move: SESSION,
  closeCursor: SESSION,
};

export const traitsOf = ({ kind }: PostgresStatement): StatementTraits => TRAITS[kind];

export function mayWrite(statement: PostgresStatement): boolean {
  if (statement.kind === "explain") return statement.analyze && mayWrite(statement.statement);
  if (statement.kind === "query" && statement.locking) return true;
  return traitsOf(statement).writes === true || hasWritesInWith(statement);
}

export const hasWritesInWith = (statement: PostgresStatement): boolean =>
  "with" in statement && (statement.with?.queries.some(({ write }) => write) ?? false);

/** Each as a statement, with the queries that come before it. */
export function writesInWith(statement: PostgresStatement): { named: NamedQuery; write: Write }[] {
  const clause = "with" in statement ? statement.with : undefined;
  if (!clause) return [];
  return clause.queries.flatMap((named, index) =>
    named.write
      ? [{ named, write: { ...named.write, with: { ...clause, queries: clause.queries.slice(0, index) } } }]
      : [],
  );
}

export const isWrite = (statement: PostgresStatement): statement is Write =>
  ["insert", "update", "delete", "merge"].includes(statement.kind);

/** It can run in a transaction that has failed. */
export const endsFailure = ({ kind }: PostgresStatement): boolean =>
  kind === "commit" || kind === "rollback" || kind === "rollbackTo";
