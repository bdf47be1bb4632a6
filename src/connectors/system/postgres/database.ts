/** One catalog as one statement's user sees it: what all of `pg_catalog` and its functions are made from. */

import type { Connector, Metadata, StatementContext, TableListing } from "../../../spi/connector.ts";
import type { SequenceListing } from "../../../spi/sequences.ts";
import { TEMP_SCHEMA } from "../../../spi/writes.ts";
import { quoteIdent } from "../../../types/postgres-keywords.ts";
import { BIGINT, BOOLEAN } from "../../../types/sql-type.ts";
import { INFORMATION_SCHEMA, PG_CATALOG, relationIdOf } from "./object-ids.ts";
import type { Shape } from "./shapes.ts";
import { shapeOfDefinition, shapeOfMetadata, UNREAD } from "./shapes.ts";

export interface Relation {
  readonly oid: number;
  readonly schema: string;
  readonly name: string;
  readonly kind: "table" | "view" | "materialized view" | "sequence";
  readonly bytes?: number;
  readonly layoutBytes?: number;
  readonly rows?: number;
  readonly sequence?: SequenceListing;
  /** `UNREAD` for a table that Skein does not store, until it is described. */
  readonly shape: Shape;
}

/** Whether `information_schema` counts it among the tables. */
export const isInStandard = ({ kind }: Relation): boolean => kind === "table" || kind === "view";

const SEQUENCE_COLUMNS = [
  { name: "last_value", type: BIGINT, notNull: true },
  { name: "log_cnt", type: BIGINT, notNull: true },
  { name: "is_called", type: BOOLEAN, notNull: true },
];

/** By `TableListing.version`. A shape says nothing of other tables, so it is the same for all who may see it. */
const shapes = new WeakMap<object, Shape>();

export class Database {
  readonly catalog: string;
  readonly context: StatementContext;
  readonly schemas: readonly string[];
  readonly relations: readonly Relation[];
  private readonly metadata: Metadata;
  private bySchema: Map<string, Map<string, Relation>> | undefined;
  private visibleSchemas: Map<string, string> | undefined;

  constructor(parts: Pick<Database, "catalog" | "context" | "schemas" | "relations">, metadata: Metadata) {
    this.catalog = parts.catalog;
    this.context = parts.context;
    this.schemas = parts.schemas;
    this.relations = parts.relations;
    this.metadata = metadata;
  }

  get user(): string {
    return this.context.environment.user;
  }

  find(schema: string, name: string): Relation | undefined {
    if (!this.bySchema) {
      this.bySchema = new Map(this.schemas.map((each) => [each, new Map()]));
      for (const relation of this.relations) this.bySchema.get(relation.schema)?.set(relation.name, relation);
    }
    return this.bySchema.get(schema)?.get(name);
  }

  /** Whether the name alone finds the relation or index. */
  isVisible(schema: string, name: string): boolean {
    this.visibleSchemas ??= this.walkSearchPath();
    return this.visibleSchemas.get(name) === schema;
  }

  /** As `regclass` prints it. */
  displayName(schema: string, name: string): string {
    return this.isVisible(schema, name) ? quoteIdent(name) : qualifiedName(schema, name);
  }

  /** The relations that pass the test, each with its shape. One that cannot be read does not hide the others. */
  async describe(isWanted: (relation: Relation) => boolean): Promise<Relation[]> {
    const described: Relation[] = [];
    for (const relation of this.relations.filter(isWanted)) {
      const found =
        relation.shape === UNREAD &&
        (await this.metadata
          .getTable(this.context, relation.schema, relation.name)
          .catch(() => this.context.signal.throwIfAborted()));
      described.push(found ? { ...relation, shape: shapeOfMetadata(found) } : relation);
    }
    return described;
  }

  private walkSearchPath(): Map<string, string> {
    const { schema: current, searchPath = current === undefined ? [] : [current] } = this.context.environment;
    const implicit = [TEMP_SCHEMA, PG_CATALOG].filter((schema) => !searchPath.includes(schema));
    const found = new Map<string, string>();
    for (const schema of [...implicit, ...searchPath].reverse()) {
      for (const relation of this.relations) {
        if (relation.schema !== schema) continue;
        found.set(relation.name, schema);
        for (const index of relation.shape.indexes) found.set(index.name, schema);
      }
    }
    return found;
  }
}

export const qualifiedName = (schema: string, name: string): string => `${quoteIdent(schema)}.${quoteIdent(name)}`;

export async function listSchemas(metadata: Metadata, context: StatementContext): Promise<string[]> {
  const temporary = (await metadata.listTables(context, TEMP_SCHEMA))?.length ? [TEMP_SCHEMA] : [];
  return [...new Set([PG_CATALOG, ...(await metadata.listSchemas(context)), ...temporary])];
}

async function readShape(
  { metadata, manager }: Connector,
  context: StatementContext,
  schema: string,
  { name, kind, objectId }: TableListing,
): Promise<Shape> {
  if (manager && kind === "table" && objectId !== undefined)
    return shapeOfDefinition(objectId, await manager.describe(context, { schema, name }));
  const found = await metadata.getTable(context, schema, name);
  return found ? shapeOfMetadata(found) : UNREAD;
}

async function relationsIn(connector: Connector, context: StatementContext, schema: string): Promise<Relation[]> {
  const relations: Relation[] = [];
  for (const table of (await connector.metadata.listTables(context, schema)) ?? []) {
    const { name, kind, objectId, bytes, layoutBytes, rows, version } = table;
    const shape = version ? (shapes.get(version) ?? (await readShape(connector, context, schema, table))) : UNREAD;
    if (version) shapes.set(version, shape);
    const oid = objectId ?? relationIdOf(schema, name);
    const ownKind = shape.isPopulated === undefined ? kind : "materialized view";
    relations.push({
      oid,
      schema,
      name,
      kind: schema === INFORMATION_SCHEMA ? "view" : ownKind,
      bytes,
      layoutBytes,
      rows,
      shape,
    });
  }
  for (const sequence of (await connector.metadata.listSequences?.(context, schema)) ?? []) {
    const shape = { ...UNREAD, columns: SEQUENCE_COLUMNS, comment: sequence.comment };
    relations.push({ oid: sequence.objectId, schema, name: sequence.name, kind: "sequence", sequence, shape });
  }
  return relations;
}

export async function readDatabase(
  catalog: string,
  connector: Connector,
  context: StatementContext,
): Promise<Database> {
  const schemas = await listSchemas(connector.metadata, context);
  const relations = await Promise.all(schemas.map((schema) => relationsIn(connector, context, schema)));
  return new Database({ catalog, context, schemas, relations: relations.flat() }, connector.metadata);
}
