/** The web console. It learns who the user is, and then shows the view that the address names. */
import "./styles/console.css";
import { type JSX, render } from "preact";
import { App } from "./app.tsx";
import { ErrorNotice } from "./components/notice.tsx";
import { loadDrafts } from "./editor/drafts.ts";
import { endSessions, guardAgainstLeaving } from "./editor/leaving.ts";
import { SignIn } from "./sign-in.tsx";
import { followOtherTabs, identify } from "./user.ts";

async function start(): Promise<JSX.Element> {
  const needs = await identify();
  if (needs) return <SignIn needs={needs} />;
  loadDrafts();
  guardAgainstLeaving();
  followOtherTabs(endSessions);
  return <App />;
}

start()
  .catch((error) => <ErrorNotice error={error} />)
  .then((page) => render(page, document.body));
