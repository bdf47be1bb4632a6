import type { JSX } from "preact";
import { Button } from "./components/button.tsx";
import { hrefOf } from "./router.ts";
import { VIEWS, type View } from "./routes.tsx";
import { identity } from "./user.ts";

const { dataset } = document.documentElement;
dataset.theme = localStorage.getItem("theme") ?? "";

function switchTheme(): void {
  const isDark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = isDark ? "light" : "dark";
  localStorage.setItem("theme", dataset.theme);
}

function changeUser(name: string): void {
  localStorage.setItem("user", name.trim());
  location.reload();
}

export const Header = ({ current }: { current: View }): JSX.Element => (
  <header>
    <span class="brand">
      <img src="icon.svg" alt="" />
      Skein
    </span>
    <nav aria-label="Views">
      {VIEWS.map(({ title }) => (
        <a key={title} href={hrefOf([title.toLowerCase()])} aria-current={title === current.title ? "page" : undefined}>
          {title}
        </a>
      ))}
    </nav>
    {identity.isSignedIn ? (
      <span class="user">Signed in as {identity.user}</span>
    ) : (
      <input
        class="user"
        aria-label="User"
        value={identity.user}
        onChange={(event) => changeUser(event.currentTarget.value)}
      />
    )}
    <Button kind="quiet" icon="theme" label="Switch between light and dark" onClick={switchTheme} />
  </header>
);
