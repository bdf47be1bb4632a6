import { LRUCache } from "lru-cache";
import type { QueryRecord } from "../types/query-records.ts";
import { Query } from "./query.ts";

export const MAX_ENDED_QUERIES = 1000;
const MAX_CHARACTERS = 20_000_000;
/** The console's lookups have this share of those limits for themselves. */
const LOOKUP_SHARE = 0.05;

const createCache = (share: number): LRUCache<string, QueryRecord> =>
  new LRUCache({
    max: MAX_ENDED_QUERIES * share,
    maxSize: MAX_CHARACTERS * share,
    sizeCalculation: (record) => 1 + (record instanceof Query ? record.characters : record.sql.length),
  });

/** The latest queries that have ended. The console's lookups are kept apart, so that they push out no other. */
export class EndedQueries {
  private readonly statements = createCache(1);
  private readonly lookups = createCache(LOOKUP_SHARE);

  add(record: QueryRecord): void {
    (record.isLookup ? this.lookups : this.statements).set(record.id, record);
  }

  find(id: string): QueryRecord | undefined {
    return this.statements.peek(id) ?? this.lookups.peek(id);
  }

  /** Each kind in the order in which they ended. */
  list(): QueryRecord[] {
    return [...this.lookups.rvalues(), ...this.statements.rvalues()].flatMap((record) => record ?? []);
  }
}
