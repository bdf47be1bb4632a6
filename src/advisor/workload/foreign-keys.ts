/** Without a workload, each declared foreign key stands for one join of its two tables. */

import { quoteIdentifier } from "../../sql/quoting.ts";
import { present } from "../../types/errors.ts";
import type { AdvisorInputs } from "../inputs.ts";
import { type TableFacts, tableId } from "../tables.ts";
import { joinGraph } from "./join-graph.ts";
import { analyzeWorkload, type Cluster } from "./workload.ts";

function joinsOf(table: TableFacts, { facts }: AdvisorInputs): string[] {
  return table.foreignKeys.flatMap(({ columns, references, referencedColumns }) => {
    const parent = tableId({ ...references, catalog: table.catalog });
    const pairs = columns.map(
      (name, index) => `a.${quoteIdentifier(name)} = b.${quoteIdentifier(present(referencedColumns[index]))}`,
    );
    return facts.has(parent) ? [`SELECT * FROM ${table.id} a JOIN ${parent} b ON ${pairs.join(" AND ")}`] : [];
  });
}

export async function withForeignKeyJoins(inputs: AdvisorInputs, cluster: Cluster): Promise<AdvisorInputs> {
  const { host, facts } = inputs;
  const { catalog, schema } = host.context.environment;
  // These names are as they are stored, so their case counts.
  const entries = [...facts.values()]
    .flatMap((table) => joinsOf(table, inputs))
    .map((sql) => ({ sql, catalog, schema, dialect: "postgresql" as const }));
  const { queries } = await analyzeWorkload(entries, host, cluster);
  return { ...inputs, queries, graph: joinGraph(queries, facts) };
}
