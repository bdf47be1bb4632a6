import type { JSX } from "preact";
import { Button } from "./components/button.tsx";
import { Notice } from "./components/notice.tsx";
import { connection } from "./requests.ts";

/** The page asks for the cluster's state all the time, and the first answer removes it. */
export function ConnectionNotice(): JSX.Element | null {
  if (connection.value === "open") return null;
  if (connection.value === "lost")
    return <Notice tone="warning">The coordinator cannot be reached. Trying again…</Notice>;
  return (
    <Notice tone="warning">
      You are no longer signed in. Your drafts are kept.{" "}
      <Button class="small" onClick={() => location.reload()}>
        Sign in
      </Button>
    </Notice>
  );
}
