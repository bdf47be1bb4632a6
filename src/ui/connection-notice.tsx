import type { JSX } from "preact";
import { Button } from "./components/button.tsx";
import { Notice } from "./components/notice.tsx";
import { connection, request } from "./requests.ts";
import { useLookup } from "./use-lookup.ts";

/** It asks until there is an answer, and that answer removes it. */
function Reconnecting(): JSX.Element {
  useLookup(() => request("GET", "/ui/api/identity"), [], { debounceMs: 500, pollMs: 1000 });
  return <Notice tone="warning">The coordinator cannot be reached. Trying again…</Notice>;
}

export function ConnectionNotice(): JSX.Element | null {
  if (connection.value === "open") return null;
  if (connection.value === "lost") return <Reconnecting />;
  return (
    <Notice tone="warning">
      You are no longer signed in. Your drafts are kept.{" "}
      <Button class="small" onClick={() => location.reload()}>
        Sign in
      </Button>
    </Notice>
  );
}
