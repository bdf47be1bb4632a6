import type { JSX } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { fill } from "./dom.ts";
import { openInEditor } from "./editor/open-in-editor.ts";
import { lookups } from "./user.ts";
import type { ViewContext } from "./view.ts";

/** Mounts a view that builds its own elements. */
export function DomView({ build }: { build(context: ViewContext): HTMLElement[] }): JSX.Element {
  const host = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const leaving = new AbortController();
    const edit = (sql: string): void => openInEditor({ sql });
    if (host.current) fill(host.current, build({ client: lookups, signal: leaving.signal, edit }));
    return () => leaving.abort();
  }, []);
  return <div class="page" ref={host} />;
}
