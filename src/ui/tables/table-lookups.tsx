/** Lookups that follow the tables' changes, whoever makes them. */
import { signal } from "@preact/signals";
import type { JSX } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { quoteIdentifier } from "../../sql/quoting.ts";
import { SkeinError } from "../../types/errors.ts";
import { Button } from "../components/button.tsx";
import { cluster, loadStatus } from "../monitoring/cluster.tsx";
import { type Lookup, useLookup } from "../use-lookup.ts";
import { lookups } from "../user.ts";

/** While writes keep coming, a lookup rests this many times as long as it took. */
const REST_FACTOR = 3;

export const WAREHOUSE = "warehouse";

export interface TableName {
  readonly catalog: string;
  readonly schema: string;
  readonly name: string;
}

/** `suffix` names one of the tables that describe it, as in `$snapshots`. */
export const sqlName = ({ catalog, schema, name }: TableName, suffix = ""): string =>
  [catalog, schema, name + suffix].map(quoteIdentifier).join(".");

/** The user has not seen the statement, so a place in it would mean nothing. */
export const withoutPosition = (error: unknown): unknown =>
  error instanceof SkeinError ? new SkeinError(error.errorName, error.reason) : error;

const refreshes = signal(0);

const currentVersion = (): string => `${cluster.value?.tablesVersion} ${refreshes.value}`;

/** Another system changes its tables without notice. */
export const RefreshButton = (): JSX.Element => (
  <Button icon="refresh" label="Refresh" onClick={() => refreshes.value++} />
);

/** A load that is under way is never dropped for a newer change, or under steady writes none would end. */
export function useTableLookup<T>(
  load: (signal: AbortSignal) => Promise<T>,
  inputs: readonly (string | boolean)[],
  debounceMs = 0,
): Lookup<T> {
  const version = currentVersion();
  const latest = useRef<{ version?: string; restsUntil?: number }>({});
  async function loadVersion(signal: AbortSignal): Promise<T> {
    // Until the version is known, it is not known which one is read.
    if (!cluster.value) await loadStatus();
    const startedAt = Date.now();
    const attempt: typeof latest.current = { version: currentVersion() };
    latest.current = attempt;
    try {
      return await load(signal);
    } catch (error) {
      throw withoutPosition(error);
    } finally {
      attempt.restsUntil = Date.now() + REST_FACTOR * (Date.now() - startedAt);
    }
  }
  const lookup = useLookup(loadVersion, inputs, { debounceMs });
  useEffect(() => {
    const { version: loaded, restsUntil } = latest.current;
    if (loaded === version || restsUntil === undefined) return undefined;
    const timer = setTimeout(lookup.refresh, restsUntil - Date.now());
    return () => clearTimeout(timer);
  }, [version, lookup.data, lookup.error]);
  return lookup;
}

/** Rows by column name, with NULL as empty text. */
export const useRows = <Name extends string>(sql: string): Lookup<Record<Name, string>[]> =>
  useTableLookup((signal) => lookups.lookUp<Name>(sql, signal), [sql]);
