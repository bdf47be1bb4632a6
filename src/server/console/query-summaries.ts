import {
  QUERIES_PER_PAGE,
  type QueryDetail,
  type QueryList,
  type QuerySummary,
  type Status,
} from "../../client/monitoring-messages.ts";
import type { Access } from "../../spi/access.ts";
import { MAX_STAGE_RECORDS, type QueryRecord } from "../../types/query-records.ts";
import { stageDetail, summarizeStage } from "./stage-summaries.ts";

const MAX_LISTED_CHARACTERS = 300;
/** A lookup that has run this long is work that an operator should see. */
const SLOW_LOOKUP_MS = 5000;

const QUERY_STATUSES = {
  QUEUED: "queued",
  PLANNING: "planning",
  RUNNING: "running",
  FINISHED: "finished",
  FAILED: "failed",
} as const;

/** In Trino's protocol a canceled query has failed. */
const statusOf = ({ state, error }: QueryRecord): Status =>
  error?.errorName === "USER_CANCELED" ? "canceled" : QUERY_STATUSES[state];

function summarizeQuery(query: QueryRecord, access: Access, now: number): QuerySummary {
  const { session, createdAt, endedAt } = query;
  return {
    id: query.id,
    status: statusOf(query),
    sql: query.sql.trimStart().slice(0, MAX_LISTED_CHARACTERS),
    user: session.user,
    source: session.source,
    errorName: query.error?.errorName,
    createdAt,
    elapsedMs: (endedAt ?? now) - createdAt,
    exchangedBytes: query.hidesSizes ? undefined : query.exchangedBytes,
    isOver: endedAt !== undefined,
    mayCancel: endedAt === undefined && access.mayKillQueryOf(session.user),
  };
}

export interface QueryFilter {
  readonly search: string;
  readonly status?: Status;
  /** From 1. Past the end it is the last. */
  readonly page: number;
}

export function listQueries(visible: readonly QueryRecord[], filter: QueryFilter, access: Access): QueryList {
  const now = Date.now();
  const listed = visible.filter(
    ({ isLookup, createdAt, endedAt = now }) => !isLookup || endedAt - createdAt >= SLOW_LOOKUP_MS,
  );
  const counts: Partial<Record<Status, number>> = {};
  for (const status of listed.map(statusOf)) counts[status] = (counts[status] ?? 0) + 1;

  const search = filter.search.toLowerCase();
  const isMatch = (query: QueryRecord): boolean => {
    const { id, session, error, sql } = query;
    const status = statusOf(query);
    if (status !== (filter.status ?? status)) return false;
    const texts = [id, status, session.user, session.source, error?.errorName, sql];
    return texts.some((text) => text?.toLowerCase().includes(search));
  };
  const isOver = ({ endedAt }: QueryRecord): number => Number(endedAt !== undefined);
  const matches = listed
    .filter(isMatch)
    .reverse()
    .sort((a, b) => isOver(a) - isOver(b) || b.createdAt - a.createdAt);
  const end = Math.min(filter.page, Math.ceil(matches.length / QUERIES_PER_PAGE)) * QUERIES_PER_PAGE;
  const queries = matches.slice(end - QUERIES_PER_PAGE, end).map((query) => summarizeQuery(query, access, now));
  return { queries, matches: matches.length, counts };
}

export function queryDetail(query: QueryRecord, wantedStage: number | undefined, access: Access): QueryDetail {
  const now = Date.now();
  const summary = summarizeQuery(query, access, now);
  const records = query.hidesSizes ? [] : query.stages;
  const stages = records.map((stage, index) => summarizeStage(stage, index, summary.status, now));
  const slowest = stages.toSorted((a, b) => b.elapsedMs - a.elapsedMs)[0]?.index;
  const index = wantedStage !== undefined && wantedStage < stages.length ? wantedStage : (slowest ?? 0);
  const chosen = records[index];
  return {
    ...summary,
    sql: query.sql,
    isAbridged: query.isAbridged === true,
    catalog: query.session.catalog,
    schema: query.session.schema,
    searchPath: query.searchPath,
    dialect: query.dialect,
    errorMessage: query.error?.message,
    planningMs: query.planningMs,
    queuedMs: query.queuedMs,
    stages,
    hasMoreStages: stages.length === MAX_STAGE_RECORDS,
    hasLostStages: query.hasLostStages === true,
    slowest,
    chosen: chosen && stageDetail(chosen, index, now),
  };
}
