/** An ended query as a line of JSON. */
import { z } from "zod";
import { withoutCredentials } from "../sql/credentials.ts";
import { ERROR_CODES, type ErrorName, SkeinError } from "../types/errors.ts";
import type { QueryRecord } from "../types/query-records.ts";
import { withoutLiterals } from "./query-log.ts";

const MAX_SQL_CHARACTERS = 20_000;
const MAX_MESSAGE_CHARACTERS = 2000;
const MAX_NAME_CHARACTERS = 1000;
/** Together, tasks and stages. Each takes about 200 bytes. */
const MAX_SAVED_PARTS = 1000;
const UNSAVED_MESSAGE = "The message was not saved, since it may quote a secret";

const taskSchema = z.object({
  stage: z.number(),
  partition: z.number(),
  nodeId: z.string(),
  splits: z.number(),
  inputRows: z.number(),
  createdAt: z.number(),
  state: z.enum(["RUNNING", "FINISHED", "FAILED", "CANCELED"]),
  endedAt: z.number().optional(),
  outputRows: z.number(),
  outputBytes: z.number(),
});

const inputSchema = z.object({
  stage: z.number(),
  kind: z.enum(["gather", "broadcast", "repartition", "in place"]),
  keys: z.string().optional(),
  rows: z.number(),
  bytes: z.number(),
});

const operatorSchema = z.object({ label: z.string(), rows: z.number(), milliseconds: z.number() });

const stageSchema = z.object({
  run: z.string(),
  id: z.number(),
  operators: z.array(z.string()),
  // JSON writes an infinite estimate as null.
  estimatedRows: z.number().optional().catch(undefined),
  inputs: z.array(inputSchema),
  tasks: z.array(taskSchema),
  profile: z.object({ tasks: z.number(), operators: z.array(operatorSchema) }).optional(),
});

const savedQuerySchema = z.object({
  id: z.string(),
  state: z.enum(["FINISHED", "FAILED"]),
  sql: z.string(),
  isAbridged: z.boolean(),
  dialect: z.enum(["trino", "postgresql"]),
  session: z.object({
    user: z.string(),
    source: z.string().optional(),
    catalog: z.string().optional(),
    schema: z.string().optional(),
  }),
  searchPath: z.array(z.string()).optional(),
  createdAt: z.number(),
  startedAt: z.number().optional(),
  endedAt: z.number(),
  queuedMs: z.number(),
  planningMs: z.number(),
  exchangedBytes: z.number(),
  hidesSizes: z.boolean(),
  hasLostStages: z.boolean(),
  stages: z.array(stageSchema),
  error: z.object({ name: z.enum(Object.keys(ERROR_CODES) as ErrorName[]), message: z.string() }).optional(),
});

/**
 * Literals are saved only for a statement that ran a plan, where they are data. Any other may be a SET of a key, or a
 * refused CREATE USER with its password. A stray quote turns literals into names, and that is a syntax error.
 */
function savedText({ sql, dialect, stages, error }: QueryRecord): string {
  if (stages.length > 0) return sql.slice(0, MAX_SQL_CHARACTERS);
  return error?.errorName === "SYNTAX_ERROR" ? "" : withoutLiterals(sql, dialect);
}

export function formatSavedQuery(query: QueryRecord): string {
  const { session, stages, tasks, error } = query;
  const sql = savedText(query);
  const hasLostStages = stages.length + tasks.length > MAX_SAVED_PARTS;
  const mayQuoteSecret = stages.length === 0 && sql !== query.sql;
  return JSON.stringify({
    id: query.id,
    state: query.state,
    sql,
    isAbridged: sql !== query.sql,
    dialect: query.dialect,
    session: {
      user: session.user,
      source: session.source?.slice(0, MAX_NAME_CHARACTERS),
      catalog: session.catalog,
      schema: session.schema,
    },
    searchPath: query.searchPath,
    createdAt: query.createdAt,
    startedAt: query.startedAt,
    endedAt: query.endedAt,
    queuedMs: query.queuedMs,
    planningMs: query.planningMs,
    exchangedBytes: query.exchangedBytes,
    hidesSizes: query.hidesSizes,
    hasLostStages,
    stages: hasLostStages ? [] : stages,
    error: error && {
      name: error.errorName,
      message: mayQuoteSecret ? UNSAVED_MESSAGE : withoutCredentials(error.message).slice(0, MAX_MESSAGE_CHARACTERS),
    },
  });
}

/** Undefined for a line that is damaged. */
export function parseSavedQuery(line: string): QueryRecord | undefined {
  try {
    const { error, ...saved } = savedQuerySchema.parse(JSON.parse(line));
    const tasks = saved.stages.flatMap((stage) => stage.tasks);
    return { ...saved, tasks, error: error && new SkeinError(error.name, error.message) };
  } catch {
    return undefined;
  }
}
