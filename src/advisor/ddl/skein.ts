import type { PartitionField } from "../../spi/partitions.ts";
import { quoteIdentifier, quoteString } from "../../sql/quoting.ts";
import { clauseOf, fieldText, keyText, shapeOf, sortClauseOf } from "../layout.ts";
import type { NamedCopy, TableChange } from "../target-engines.ts";
import { hasSchema } from "./names.ts";

const partitioningProperty = (field: PartitionField): string =>
  `partitioning = ARRAY[${quoteString(fieldText(field))}]`;

const addLayout = (copy: NamedCopy): string =>
  `ADD LAYOUT ${quoteIdentifier(copy.name)} ${keyText(copy.columns)} ${shapeOf(copy)}`;

/** Layouts are dropped first and added last, so that none is rewritten with its table. */
function alterations({ layout, keepsLayout, partition, sortKey, added, dropped }: TableChange): string[] {
  return [
    ...dropped.map((name) => `DROP LAYOUT ${quoteIdentifier(name)}`),
    ...(keepsLayout ? [] : [`SET ${clauseOf(layout)}`]),
    ...(partition ? [`SET PROPERTIES ${partitioningProperty(partition)}`] : []),
    ...(sortKey ? [`ALTER SORTKEY ${keyText(sortKey)}`] : []),
    ...added.map(addLayout),
  ];
}

/** A table of another catalog gets a design by being copied into the warehouse. */
export function skeinStatements(change: TableChange): string[] {
  const { table, layout, partition, sortKey = [], added } = change;
  if (table.isManaged) return alterations(change).map((alteration) => `ALTER TABLE ${table.id} ${alteration}`);
  const schema = `warehouse.${hasSchema(table) ? quoteIdentifier(table.schema) : "public"}`;
  const name = `${schema}.${quoteIdentifier(table.name)}`;
  const properties = partition ? ` WITH (${partitioningProperty(partition)})` : "";
  return [
    ...(schema === "warehouse.public" ? [] : [`CREATE SCHEMA IF NOT EXISTS ${schema}`]),
    `CREATE TABLE ${name}${properties}${sortClauseOf(sortKey)} AS SELECT * FROM ${table.id} ${clauseOf(layout)}`,
    ...added.map((copy) => `ALTER TABLE ${name} ${addLayout(copy)}`),
  ];
}
