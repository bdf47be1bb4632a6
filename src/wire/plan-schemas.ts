/** The runtime schemas of a fragment. Objects are loose, so that a field which is not listed is never dropped. */
import { z } from "zod";
import type { Column, ColumnId, Expression } from "../plan/expression.ts";
import type { Fragment } from "../plan/fragment.ts";
import type { PlanNode } from "../plan/nodes.ts";
import type { Json } from "../types/json.ts";
import type { SqlType } from "../types/sql-type.ts";

const object = z.looseObject;
const kind = z.literal;
const flag = z.boolean().optional();

export const count = z.number().nonnegative();

/** A connector's own data. It has come through JSON, and only its connector knows its shape. */
export const opaque = z.custom<Json>((value) => value !== undefined);

const type: z.ZodType<SqlType> = z.lazy(() =>
  z.discriminatedUnion("kind", [
    object({ kind: kind(["unknown", "boolean", "tinyint", "smallint", "integer", "bigint", "real", "double"]) }),
    object({ kind: kind(["varbinary", "date", "intervalDay", "intervalYear", "uuid", "json"]) }),
    object({ kind: kind(["numeric", "jsonb"]) }),
    object({
      kind: kind(["interval"]),
      fields: z
        .string()
        .regex(/^[a-z ]+$/)
        .optional(),
      digits: z.number().optional(),
    }),
    object({ kind: kind("decimal"), precision: count, scale: count }),
    object({ kind: kind(["time", "timestamp", "timestamptz"]), precision: count }),
    object({ kind: kind("varchar"), length: count.optional() }),
    object({ kind: kind("char"), length: count }),
    object({ kind: kind("array"), element: type }),
    object({ kind: kind("map"), key: type, value: type }),
    object({ kind: kind("row"), fields: z.array(object({ name: z.string().optional(), type })) }),
    object({ kind: kind("function"), parameters: z.array(type), result: type }),
  ]),
);

export const columnId = z.number() as unknown as z.ZodType<ColumnId>;

const column = object({ kind: kind("column"), id: columnId, name: z.string(), type }) satisfies z.ZodType<Column>;
const columns = z.array(column);

const expression: z.ZodType<Expression> = z.lazy(() =>
  z.discriminatedUnion("kind", [
    column,
    object({ kind: kind("constant"), value: z.union([z.string(), z.boolean(), z.null()]), type }),
    object({
      kind: kind("call"),
      name: z.string(),
      overload: count,
      fewRows: z.boolean().optional(),
      finiteArguments: z.boolean().optional(),
      args: expressions,
      type,
    }),
    object({ kind: kind("lambda"), parameters: columns, body: expression, type }),
  ]),
);
const expressions = z.array(expression);

const assignments = z.array(object({ column, value: expression }));
const renames = z.array(object({ column, source: column }));
const orderBy = z.array(object({ value: expression, descending: z.boolean(), nullsFirst: z.boolean() }));

const distribution = z.discriminatedUnion("kind", [
  object({ kind: kind(["single", "replicated", "arbitrary"]) }),
  object({
    kind: kind("hashed"),
    keys: z.array(z.array(object({ value: expression, scattered: z.boolean() }))),
    hash: z.string().optional(),
  }),
]);

const names = z.array(z.string());

const tableLayout = z.discriminatedUnion("kind", [
  object({ kind: kind("hashed"), columns: names, hash: z.string().optional() }),
  object({ kind: kind("replicated") }),
  object({ kind: kind("inline") }),
]);

const secondLayout = object({
  name: z.string(),
  handle: opaque,
  columns: names,
  layout: tableLayout.optional(),
  sortKey: names,
});

const table = object({
  catalog: z.string(),
  schema: z.string(),
  name: z.string(),
  handle: opaque,
  partitionColumns: names.optional(),
  layout: tableLayout.optional(),
  sortKey: names.optional(),
  secondLayout: object({ name: z.string(), tableHandle: opaque }).optional(),
  description: z.string().optional(),
});

const functionUse = {
  output: column,
  name: z.string(),
  overload: count,
  fewRows: z.boolean().optional(),
  args: expressions,
  filter: expression.optional(),
  orderBy,
};

const aggregateCall = object({
  ...functionUse,
  step: z.enum(["single", "partial", "intermediate", "final"]),
  argumentTypes: z.array(type),
  distinct: z.boolean(),
});

const frameBound = z.discriminatedUnion("kind", [
  object({ kind: kind(["unboundedPreceding", "currentRow", "unboundedFollowing"]) }),
  object({ kind: kind(["preceding", "following"]), offset: expression }),
]);

const windowCall = object({
  ...functionUse,
  frame: object({
    unit: z.enum(["rows", "range", "groups"]),
    start: frameBound,
    end: frameBound,
    exclusion: z.enum(["current row", "group", "ties"]).optional(),
  }).optional(),
  ignoreNulls: flag,
});

export const delivery = z.enum(["own", "gather", "broadcast", "merged", "slices", "copies"]);

/** A fragment holds no exchange. */
const node: z.ZodType<PlanNode> = z.lazy(() =>
  z.discriminatedUnion("kind", [
    object({
      kind: kind("scan"),
      id: count,
      table,
      fields: z.array(object({ column, field: z.string() })),
      guarantees: object({ uniqueKeys: z.array(names), notNull: names }).optional(),
      layouts: z.array(secondLayout).optional(),
    }),
    object({ kind: kind("values"), columns, rows: z.array(expressions) }),
    object({ kind: kind("filter"), input: node, predicates: expressions }),
    object({ kind: kind("project"), input: node, assignments }),
    object({
      kind: kind("join"),
      type: z.enum(["inner", "left", "right", "full", "semi", "anti", "right_semi", "right_anti", "mark"]),
      left: node,
      right: node,
      conditions: expressions,
      mark: column.optional(),
      dependent: flag,
      placement: object({
        distribution: z.enum(["colocated", "replicated", "repartitioned"]),
        reason: z.string(),
      }).optional(),
      filteringKey: count.optional(),
      revisions: z.array(z.string()).optional(),
    }),
    object({
      kind: kind("aggregate"),
      input: node,
      keys: columns,
      calls: z.array(aggregateCall),
      gathered: z.string().optional(),
      partial: flag,
      merging: flag,
    }),
    object({
      kind: kind("window"),
      input: node,
      partitionBy: expressions,
      calls: z.array(windowCall),
      partial: flag,
      gathered: z.string().optional(),
    }),
    object({
      kind: kind("limit"),
      input: node,
      orderBy,
      offset: count,
      count: count.optional(),
      partial: flag,
      merging: flag,
    }),
    object({ kind: kind("union"), columns, branches: z.array(object({ input: node, columns })) }),
    object({
      kind: kind("recursion"),
      id: count,
      columns,
      branches: z.array(object({ input: node, columns })).length(2),
      distinct: z.boolean(),
    }),
    object({ kind: kind("workingTable"), recursion: count, columns }),
    object({
      kind: kind("unnest"),
      input: node,
      elements: assignments,
      ordinality: column.optional(),
      outer: z.boolean(),
    }),
    object({ kind: kind("reference"), shared: count, fields: renames, distribution: distribution.optional() }),
    object({
      kind: kind("remote"),
      stage: count,
      fields: renames,
      distribution,
      delivery,
      hot: z.array(count).optional(),
    }),
  ]),
);

const target = object({
  catalog: z.string(),
  table: z.string(),
  handle: opaque,
  placement: z.discriminatedUnion("kind", [
    object({ kind: kind("hashed"), outputs: z.array(count) }),
    object({ kind: kind(["single", "coordinator", "anywhere"]) }),
  ]),
});

/** JSON turns an infinite estimate into null. */
const estimate = z
  .number()
  .nullish()
  .transform((value) => value ?? undefined);

export const fragmentSchema: z.ZodType<Fragment> = object({
  id: count,
  root: node,
  columns,
  tasks: z.enum(["coordinator", "single", "partitioned"]),
  output: z.discriminatedUnion("kind", [
    object({
      kind: kind("repartition"),
      keys: expressions,
      ranges: object({ orderBy, count, number: expression }).optional(),
    }),
    object({ kind: kind("spool"), orderBy: orderBy.optional() }),
    object({ kind: kind("sample"), key: expression, size: count }),
    object({ kind: kind("client"), orderBy }),
    object({ kind: kind("write"), target, orderBy }),
  ]),
  shared: z.array(z.tuple([count, node])),
  groupedRows: estimate,
  rowBytes: estimate,
  hasDictionaries: z.boolean().optional(),
});
