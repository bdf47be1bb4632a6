import type { QualifiedName } from "../../sql/syntax/names.ts";
import type { PostgresStatement } from "../../sql/syntax/postgres-commands.ts";
import type { FromItem, Query, Select } from "../../sql/syntax/queries.ts";
import type { Delete, Merge, Update } from "../../sql/syntax/statements.ts";

export interface WriteSyntax {
  readonly table: QualifiedName;
  readonly kind: "insert" | "update" | "delete" | "merge";
  readonly updatedColumns: readonly string[];
  /** Unless it is given, as many rows are written as the query finds. */
  readonly rows?: number;
}

/** A statement as the rows that it reads and the table that it writes. */
export interface StatementAccess {
  readonly query?: Query;
  readonly write?: WriteSyntax;
}

/** A query with the joins and filters by which the statement finds its rows. */
function rowsChangedBy(statement: Update | Delete | Merge): Query {
  const { table, alias, at } = statement;
  const left: FromItem = alias ? { kind: "aliased", relation: table, alias, at } : table;
  const query = (from: FromItem, where?: Select["where"]): Query => {
    const items = [{ kind: "expression", expression: { kind: "null", at }, at }] as const;
    return {
      kind: "query",
      with: statement.with,
      body: { kind: "select", distinct: false, items, from, where, windows: [], at },
      orderBy: [],
      at,
    };
  };
  if (statement.kind === "merge") {
    const type = statement.clauses.some(({ kind }) => kind === "insert") ? "right" : "inner";
    const criteria = { kind: "on", condition: statement.on, at } as const;
    return query({ kind: "join", type, left, right: statement.source, criteria, at });
  }
  const right = statement.kind === "update" ? statement.from : statement.using;
  return query(right ? { kind: "join", type: "cross", left, right, at } : left, statement.where);
}

function updatedColumnsOf(statement: Update | Delete | Merge): string[] {
  const changes = statement.kind === "merge" ? statement.clauses : [statement];
  return changes.flatMap((change) => (change.kind === "update" ? change.assignments.map(({ column }) => column) : []));
}

/** Undefined for a statement whose cost does not depend on any layout. */
export function statementAccessOf(statement: PostgresStatement, copiedRows?: number): StatementAccess | undefined {
  switch (statement.kind) {
    case "query":
      return { query: statement };
    case "createTableAs":
    case "declareCursor":
    case "copyTo":
    case "copyOut":
      return { query: statement.query };
    case "copyFrom":
    case "copyIn":
      // Only a run tells how much it loads.
      return copiedRows === undefined
        ? undefined
        : { write: { table: statement.table.name, kind: "insert", updatedColumns: [], rows: copiedRows } };
    case "insert": {
      const { query } = statement;
      const updatedColumns = statement.onConflict?.assignments?.map(({ column }) => column) ?? [];
      const write = { table: statement.table.name, kind: statement.kind, updatedColumns };
      if (query && query.body.kind !== "values") {
        const { with: named, at } = statement;
        return { query: named ? { kind: "query", with: named, body: query, orderBy: [], at } : query, write };
      }
      return { write: { ...write, rows: query?.body.kind === "values" ? query.body.rows.length : 1 } };
    }
    case "update":
    case "delete":
    case "merge":
      return {
        query: rowsChangedBy(statement),
        write: { table: statement.table.name, kind: statement.kind, updatedColumns: updatedColumnsOf(statement) },
      };
    default:
      return undefined;
  }
}
