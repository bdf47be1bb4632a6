import type { ComponentChildren, JSX } from "preact";

export type Tone = "neutral" | "info" | "good" | "warning" | "bad";

export const Badge = ({ tone = "neutral", children }: { tone?: Tone; children: ComponentChildren }): JSX.Element => (
  <span class="badge" data-tone={tone}>
    {children}
  </span>
);
