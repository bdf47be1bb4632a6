/** The state of the cluster, which every view needs. */
import { signal } from "@preact/signals";
import type { JSX } from "preact";
import type { ClusterStatus } from "../../client/monitoring-messages.ts";
import { pluralize } from "../../config/units.ts";
import { Notice } from "../components/notice.tsx";
import { hrefOf } from "../router.ts";
import { useLookup } from "../use-lookup.ts";
import { lookups } from "../user.ts";
import "./monitoring.css";

export const POLL_MS = 1000;

/** Undefined until the coordinator first answers. */
export const cluster = signal<ClusterStatus | undefined>(undefined);

export async function loadStatus(): Promise<ClusterStatus> {
  const status = await lookups.get<ClusterStatus>("cluster");
  if (JSON.stringify(status) !== JSON.stringify(cluster.value)) cluster.value = status;
  return status;
}

/** It stands above every view, and keeps `cluster` up to date. */
export function ClusterAlarm(): JSX.Element | null {
  const { data } = useLookup(loadStatus, [], { pollMs: POLL_MS });
  if (!data || (data.workers.length > 0 && data.silentWorkers === 0)) return null;
  const { workers, silentWorkers } = data;
  return (
    <aside class="alarm" aria-label="The cluster">
      <Notice tone={silentWorkers === workers.length ? "bad" : "warning"}>
        {workers.length === 0
          ? "The cluster has no workers, so queries cannot run. "
          : `${pluralize(silentWorkers, "worker")} of ${workers.length} ${silentWorkers === 1 ? "is" : "are"} silent. `}
        <a href={hrefOf(["workers"])}>See the workers</a>
      </Notice>
    </aside>
  );
}
