import type { JSX } from "preact";
import { Button } from "./components/button.tsx";
import { endSessions, hasOpenWork } from "./editor/leaving.ts";
import { hrefOf } from "./router.ts";
import { VIEWS, type View } from "./routes.tsx";
import { identity, signOut } from "./user.ts";

const { dataset } = document.documentElement;
dataset.theme = localStorage.getItem("theme") ?? "";

function switchTheme(): void {
  const isDark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = isDark ? "light" : "dark";
  localStorage.setItem("theme", dataset.theme);
}

async function leave(): Promise<void> {
  if (hasOpenWork() && !confirm("Signing out cancels what is running, and rolls back open transactions.")) return;
  await endSessions();
  await signOut().catch((error) => alert(`You are still signed in. ${error.message}`));
}

export const Brand = (): JSX.Element => (
  <span class="brand">
    <img src="icon.svg" alt="" />
    Skein
  </span>
);

export const Header = ({ current }: { current: View }): JSX.Element => (
  <header>
    <Brand />
    <nav aria-label="Views">
      {VIEWS.map(({ title }) => (
        <a key={title} href={hrefOf([title.toLowerCase()])} aria-current={title === current.title ? "page" : undefined}>
          {title}
        </a>
      ))}
    </nav>
    <span class="user" title={`Signed in as ${identity.user}`}>
      {identity.user}
    </span>
    <Button kind="quiet" onClick={leave}>
      Sign out
    </Button>
    <Button kind="quiet" icon="theme" label="Switch between light and dark" onClick={switchTheme} />
  </header>
);
