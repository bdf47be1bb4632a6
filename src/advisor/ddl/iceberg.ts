import type { PartitionField } from "../../spi/partitions.ts";
import { quoteIdentifier, quoteString } from "../../sql/quoting.ts";
import { fieldText, keyOf, type Layout } from "../layout.ts";
import type { TableChange } from "../target-engines.ts";
import { columnList, hasSchema } from "./names.ts";

/** Buckets are joined in place only if both tables have the same number, and are dealt out evenly if that is a multiple. */
const BUCKETS_PER_NODE = 4;

export function icebergSpec(layout: Layout, nodes: number, partition?: PartitionField): string {
  const buckets = keyOf(layout).map((name) => `bucket(${quoteIdentifier(name)}, ${BUCKETS_PER_NODE * nodes})`);
  const fields = [...(partition ? [fieldText(partition)] : []), ...buckets];
  return `partitioning = ARRAY[${fields.map(quoteString).join(", ")}]`;
}

/** A table gets its spec by being copied, since a changed spec applies only to the files that are written later. */
export function icebergStatements({ table, layout, partition, added }: TableChange, nodes: number): string[] {
  const schema = `iceberg.${quoteIdentifier(`${hasSchema(table) ? table.schema : "default"}_bucketed`)}`;
  const create = (name: string, placed: Layout, columns?: readonly string[]): string => {
    const spec = icebergSpec(placed, nodes, partition);
    const list = columns ? columnList([...new Set([...columns, ...(partition ? [partition.column] : [])])]) : "*";
    return `CREATE TABLE ${schema}.${quoteIdentifier(name)} WITH (${spec}) AS SELECT ${list} FROM ${table.id}`;
  };
  return [
    `CREATE SCHEMA IF NOT EXISTS ${schema}`,
    create(table.name, layout),
    ...added.map((copy) => create(`${table.name}_${copy.name}`, copy.layout, copy.columns)),
  ];
}
