/** The `system` catalog: the cluster, its queries and its catalogs, as tables with Trino's columns. */

import { PRODUCT_VERSION } from "../../config/version.ts";
import type { Constraint } from "../../plan/constraint.ts";
import { accessOf } from "../../spi/access.ts";
import type { CatalogDefinition, Catalogs } from "../../spi/catalog.ts";
import type { Connector, StatementContext } from "../../spi/connector.ts";
import type { NodeRecord, QueryRecord } from "../../types/query-records.ts";
import { BIGINT, BOOLEAN, timestamptz, VARCHAR } from "../../types/sql-type.ts";
import { admits, formatTimestamp, type InlineRow, type InlineTable, inlineConnector } from "../inline-tables.ts";
import { acrossCatalogs, type CatalogScan, describeTables, listMatchingTables } from "./catalog-listing.ts";
import { jdbcTables } from "./jdbc.ts";
import { materializedViewsTable } from "./materialized-views.ts";

/** What the coordinator shows of itself. A worker needs none of it, since the rows come with the split. */
export interface ClusterView {
  nodes(): readonly NodeRecord[];
  queries(): readonly QueryRecord[];
  readonly catalogs: readonly CatalogDefinition[];
}

const MOMENT = timestamptz(3);

const runtimeTables = (cluster: () => ClusterView): Record<string, InlineTable> => ({
  nodes: {
    columns: {
      node_id: VARCHAR,
      http_uri: VARCHAR,
      node_version: VARCHAR,
      coordinator: BOOLEAN,
      state: VARCHAR,
      lost_at: MOMENT,
    },
    rows: () =>
      cluster()
        .nodes()
        .map(({ id, uri, isCoordinator, state, lostAt }) => ({
          node_id: id,
          http_uri: uri,
          node_version: PRODUCT_VERSION,
          coordinator: isCoordinator,
          state,
          lost_at: formatTimestamp(lostAt),
        })),
  },
  queries: {
    columns: {
      query_id: VARCHAR,
      state: VARCHAR,
      user: VARCHAR,
      source: VARCHAR,
      query: VARCHAR,
      queued_time_ms: BIGINT,
      planning_time_ms: BIGINT,
      created: MOMENT,
      started: MOMENT,
      end: MOMENT,
      error_type: VARCHAR,
      error_code: VARCHAR,
      exchanged_bytes: BIGINT,
    },
    rows: (context, constraint) =>
      visibleQueries(cluster(), context, constraint).map((query) => ({
        query_id: query.id,
        state: query.state,
        user: query.session.user,
        source: query.session.source,
        query: query.sql,
        queued_time_ms: query.queuedMs,
        planning_time_ms: query.planningMs,
        created: formatTimestamp(query.createdAt),
        started: formatTimestamp(query.startedAt),
        end: formatTimestamp(query.endedAt),
        error_type: query.error?.errorType,
        error_code: query.error?.errorName,
        exchanged_bytes: query.hidesSizes ? undefined : query.exchangedBytes,
      })),
  },
  tasks: {
    columns: {
      node_id: VARCHAR,
      task_id: VARCHAR,
      stage_id: VARCHAR,
      query_id: VARCHAR,
      state: VARCHAR,
      splits: BIGINT,
      input_rows: BIGINT,
      output_bytes: BIGINT,
      output_rows: BIGINT,
      created: MOMENT,
      end: MOMENT,
    },
    rows: (context, constraint) =>
      visibleQueries(cluster(), context, constraint).flatMap(({ id, tasks, hidesSizes }) =>
        tasks.map((task) => ({
          node_id: task.nodeId,
          task_id: `${id}.${task.stage}.${task.partition}`,
          stage_id: `${id}.${task.stage}`,
          query_id: id,
          state: task.state,
          splits: task.splits,
          ...(hidesSizes
            ? {}
            : { input_rows: task.inputRows, output_bytes: task.outputBytes, output_rows: task.outputRows }),
          created: formatTimestamp(task.createdAt),
          end: formatTimestamp(task.endedAt),
        })),
      ),
  },
});

const visibleQueries = (cluster: ClusterView, context: StatementContext, constraint: Constraint): QueryRecord[] =>
  cluster
    .queries()
    .filter(({ id, session }) => admits(constraint, "query_id", id) && accessOf(context).mayViewQueryOf(session.user));

async function commentRows({ metadata, context, constraint }: CatalogScan): Promise<InlineRow[]> {
  const listed = await listMatchingTables(metadata, context, constraint, {
    schema: "schema_name",
    table: "table_name",
  });
  return (await describeTables(metadata, context, listed)).map((table) => ({
    schema_name: table.schema,
    table_name: table.name,
    comment: table.metadata.comment,
  }));
}

export function systemConnector(cluster: () => ClusterView, catalogs: () => Catalogs): Connector {
  return inlineConnector({
    runtime: runtimeTables(cluster),
    jdbc: jdbcTables(catalogs),
    metadata: {
      table_comments: acrossCatalogs(
        catalogs,
        "catalog_name schema_name table_name comment",
        "catalog_name",
        commentRows,
      ),
      materialized_views: materializedViewsTable(catalogs),
      catalogs: {
        columns: { catalog_name: VARCHAR, connector_id: VARCHAR, connector_name: VARCHAR },
        rows: (context) =>
          cluster()
            .catalogs.filter(({ name }) => accessOf(context).seesCatalog(name))
            .map(({ name, connector }) => ({
              catalog_name: name,
              connector_id: name,
              connector_name: connector,
            })),
      },
    },
  });
}
