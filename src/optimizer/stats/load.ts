import { reportFailure } from "../../config/background-failures.ts";
import { memoize } from "../../plan/expression.ts";
import type { QueryPlan, Scan } from "../../plan/nodes.ts";
import { nodesOf, treesOf } from "../../plan/traversal.ts";
import type { Catalogs } from "../../spi/catalog.ts";
import type { StatementContext, TableStatistics } from "../../spi/connector.ts";
import type { Json } from "../../types/json.ts";
import type { EstimateSources } from "./estimator.ts";

const ownHandle = ({ handle, secondLayout }: Scan["table"]): Json => secondLayout?.tableHandle ?? handle;

/** Two versions of one table differ in their handles. */
const keyOf = memoize((table: Scan["table"]) =>
  JSON.stringify([table.catalog, table.schema, table.name, ownHandle(table)]),
);

export const tableKey = ({ table }: Scan): string => keyOf(table);

/** Asks once for each table. Statistics only guide choices, so a table whose statistics fail just has none. */
export async function loadStatistics(
  plan: QueryPlan,
  catalogs: Catalogs,
  context: StatementContext,
): Promise<EstimateSources["table"]> {
  const wanted = new Map<string, { scan: Scan; fields: Set<string> }>();
  for (const scan of treesOf(plan).flatMap(nodesOf)) {
    if (scan.kind !== "scan") continue;
    const entry = wanted.get(tableKey(scan)) ?? { scan, fields: new Set() };
    for (const { field } of scan.fields) entry.fields.add(field);
    wanted.set(tableKey(scan), entry);
  }
  const loaded = new Map<string, TableStatistics | undefined>();
  await Promise.all(
    [...wanted].map(async ([key, { scan, fields }]) => {
      const statistics = catalogs.get(scan.table.catalog)?.statistics;
      try {
        loaded.set(key, await statistics?.tableStatistics(context, ownHandle(scan.table), [...fields]));
      } catch (error) {
        if (!context.signal.aborted) await reportFailure("reading table statistics", { table: scan.table.name })(error);
      }
    }),
  );
  return (scan) => loaded.get(tableKey(scan));
}
