/** The web console: a header, and the view that the address names after its `#`. */
import type { Identity } from "../client/console-messages.ts";
import { lookupClient } from "./browser-client.ts";
import { button, fill, h } from "./dom.ts";
import type { ViewContext } from "./view.ts";
import { advisorView } from "./views/advisor.ts";
import { Editor } from "./views/editor.ts";
import { queriesView } from "./views/queries.ts";
import { queryView } from "./views/query.ts";
import { tablesView } from "./views/tables.ts";
import { workersView } from "./views/workers.ts";
import { errorAlert } from "./widgets.ts";

const TITLES = ["Editor", "Queries", "Workers", "Tables", "Advisor"];

function themeButton(): HTMLElement {
  const root = document.documentElement;
  const isDark = (): boolean =>
    root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = localStorage.getItem("theme") ?? "";
  const toggle = (): void => {
    root.dataset.theme = isDark() ? "light" : "dark";
    localStorage.setItem("theme", root.dataset.theme);
  };
  return button("◐", toggle, { "aria-label": "Switch between light and dark", title: "Light or dark" });
}

/** Without a login, a client says who it is. */
function userField(user: string): HTMLElement {
  const input = h("input", { value: user, size: 10, spellcheck: "false" });
  input.addEventListener("change", () => {
    localStorage.setItem("user", input.value.trim());
    location.reload();
  });
  return h("label", {}, "User", input);
}

function start({ user: given, isSignedIn }: Identity): void {
  const user = (!isSignedIn && localStorage.getItem("user")) || given;
  const client = lookupClient(user);
  const editor = new Editor(user);
  const links = TITLES.map((title) => h("a", { href: `#/${title.toLowerCase()}` }, title));
  const main = h("main", { tabindex: -1 });
  const brand = h("span", { class: "brand" }, h("img", { src: "icon.svg", alt: "" }), "Skein");
  const who = isSignedIn ? h("span", { class: "muted" }, `Signed in as ${user}`) : userField(user);
  fill(document.body, h("header", {}, brand, h("nav", { "aria-label": "Views" }, links), who, themeButton()), main);

  function edit(sql: string): void {
    editor.append(sql);
    location.hash = "#/editor";
  }

  function viewOf(title: string, id: string | undefined, context: ViewContext): HTMLElement[] {
    if (title === "Queries") return id ? queryView(id, context) : queriesView(context);
    if (title === "Workers") return workersView(context);
    if (title === "Tables") return tablesView(context);
    return title === "Advisor" ? advisorView(context) : editor.elements;
  }

  let leaving = new AbortController();
  function show(): void {
    leaving.abort();
    leaving = new AbortController();
    const [, name, id] = location.hash.split("/");
    const title = TITLES.find((each) => each.toLowerCase() === name) ?? "Editor";
    for (const link of links) link.ariaCurrent = link.textContent === title ? "page" : null;
    document.title = `${title} · Skein`;
    fill(main, viewOf(title, id, { client, signal: leaving.signal, edit }));
    if (title === "Editor") editor.focus();
    else main.focus({ preventScroll: true });
  }
  addEventListener("hashchange", show);
  addEventListener("pagehide", () => editor.cancel());
  show();
}

fetch(`${location.origin}/ui/api/identity`)
  .then((response) => response.json())
  .then(start)
  .catch((error) => fill(document.body, h("main", {}, errorAlert(error))));
