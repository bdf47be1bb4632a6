import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { ConnectionNotice } from "./connection-notice.tsx";
import { Header } from "./header.tsx";
import { ClusterAlarm } from "./monitoring/cluster.tsx";
import { route } from "./router.ts";
import { EDITOR, VIEWS } from "./routes.tsx";

export function App(): JSX.Element {
  const [name, ...rest] = route.value.path;
  const view = VIEWS.find(({ title }) => title.toLowerCase() === name) ?? EDITOR;
  const place = JSON.stringify([view.title, ...rest]);
  const main = useRef<HTMLElement>(null);
  useLayoutEffect(() => {
    document.title = `${view.title} · Skein`;
    if (!main.current?.contains(document.activeElement)) main.current?.focus();
  }, [place]);
  return (
    <>
      <Header current={view} />
      <ConnectionNotice />
      <ClusterAlarm />
      <main key={place} ref={main} tabIndex={-1}>
        {view.render(rest)}
      </main>
    </>
  );
}
