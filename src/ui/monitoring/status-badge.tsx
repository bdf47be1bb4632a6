import type { JSX } from "preact";
import type { NodeSummary, Status } from "../../client/monitoring-messages.ts";
import { Badge, type Tone } from "../components/badge.tsx";

const TONES: Readonly<Record<Status | NodeSummary["status"], Tone>> = {
  queued: "warning",
  planning: "info",
  running: "info",
  finished: "good",
  failed: "bad",
  canceled: "neutral",
  active: "good",
  silent: "warning",
  draining: "info",
  lost: "bad",
};

export const StatusBadge = ({ status }: { status: keyof typeof TONES }): JSX.Element => (
  <Badge tone={TONES[status]}>{status}</Badge>
);
