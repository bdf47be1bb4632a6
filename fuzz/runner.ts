/**
 * The differential fuzzer. Each query, and the tables that it reads, follow from the seed and the query's number. It
 * runs on the oracle, on one worker and on several, under random settings, and all must give the same rows.
 */
import { randomConfiguration } from "./configurations.ts";
import { Engines } from "./engines.ts";
import { askJudge, check, type FuzzFailure, type Judge } from "./failures.ts";
import { randomQuery } from "./generator/queries.ts";
import { Random } from "./random.ts";
import { type Schema, schemaAt } from "./schemas.ts";
import { shrink } from "./shrinker.ts";
import { render } from "./sql-tree.ts";

export interface FuzzOptions {
  readonly seed: number;
  readonly queries: number;
  /** The number of the first query. */
  readonly from?: number;
  /** The size of the larger cluster, in place of a random one. */
  readonly workers?: number;
  /** Runs each query on the larger cluster alone, and always spreads its sorts and windows. */
  readonly spread?: boolean;
  /** The URL of a PostgreSQL server, to be the oracle for its dialect. */
  readonly postgres?: string;
}

export interface FuzzResult {
  readonly number: number;
  readonly judge: Judge;
  readonly hasRows: boolean;
  /** A plan of it read a second layout. */
  readonly hasLayout: boolean;
  /** Skein named something that it does not support. Only PostgreSQL's dialect may. */
  readonly refusal?: string;
  /** The query, if Skein took long over it. */
  readonly slow?: { readonly sql: string; readonly seconds: number };
  /** Already shrunk. */
  readonly failure?: FuzzFailure;
}

/** Of this process's CPU time, which other load on the machine does not change. */
const SLOW_SECONDS = 1;

async function tryQuery(
  engines: Engines,
  schema: Schema,
  random: Random,
  isSpread: boolean,
): Promise<Omit<FuzzResult, "number">> {
  const { tables, workers } = schema;
  const { query, misleadsOracle } = randomQuery(random, tables, engines.dialect);
  const testCase = { tables, query };
  const known = await askJudge(engines, "oracle", testCase);
  const isPostgres = engines.dialect === "postgresql";
  if (isPostgres && "error" in known) return tryQuery(engines, schema, random, isSpread);
  // An empty answer hides most faults, and the oracle is much the cheapest to ask.
  if ("rows" in known && known.rows.length === 0 && random.chance(0.85))
    return tryQuery(engines, schema, random, isSpread);
  const judge = "rows" in known && !misleadsOracle ? "oracle" : "one worker";
  const expected = judge === "oracle" ? known : await askJudge(engines, judge, testCase);
  const hasRows = "rows" in expected && expected.rows.length > 0;
  let hasLayout = false;
  let slow: FuzzResult["slow"];
  for (const size of new Set(isSpread ? [workers] : [1, workers])) {
    const configuration = randomConfiguration(random, size, isSpread);
    const failure = await check(engines, { ...testCase, configuration }, judge, expected);
    const { seconds, readsLayout } = engines.lastRun;
    hasLayout ||= readsLayout;
    if (seconds > SLOW_SECONDS * size) slow = { sql: render(query), seconds };
    const error = failure && "error" in failure.actual ? failure.actual.error : "";
    if (isPostgres && /^NOT_SUPPORTED|38 digits/.test(error))
      return { judge, hasRows, hasLayout, refusal: `${error}\n${render(query)}` };
    if (failure) return { judge, hasRows, hasLayout, failure: await shrink(engines, failure) };
  }
  return { judge, hasRows, hasLayout, slow };
}

export async function* fuzz({
  seed,
  queries,
  from = 0,
  workers,
  spread = false,
  postgres,
}: FuzzOptions): AsyncGenerator<FuzzResult> {
  const engines = new Engines(postgres);
  try {
    for (let number = from; number < from + queries; number++) {
      const drawn = schemaAt(seed, number, engines.dialect);
      const schema = { ...drawn, workers: workers ?? drawn.workers };
      yield { number, ...(await tryQuery(engines, schema, new Random(seed, number, 1), spread)) };
    }
  } finally {
    await engines.close();
  }
}
