/** The main paths of every view, in Firefox, by keyboard alone, on a server with passwords and rules. */
import { rmSync } from "node:fs";
import { afterAll, beforeAll, expect, test } from "vitest";
import { startCluster } from "../../support/cluster.ts";
import { passwordLines, passwordOf, writeEtc } from "../../support/security.ts";
import { launchFirefox } from "../servers/browser.ts";

const RULES = {
  tables: [
    { user: "bob", privileges: ["SELECT", "INSERT", "OWNERSHIP"] },
    { catalog: "system", privileges: ["SELECT"] },
  ],
  queries: [{ allow: ["execute"] }],
};
const MAX_TAB_STOPS = 60;

const etc = writeEtc({ passwords: passwordLines("ann", "bob"), rules: RULES });
const faults = [];
let browser, cluster, page, bobsQuery;

beforeAll(async () => {
  [browser, cluster] = await Promise.all([launchFirefox(), startCluster({ flags: ["--etc", etc] })]);
  // Keys press no button while the focus is in the address bar, as it is in the first tab.
  page = await browser.newPage();
  await page.bringToFront();
  await page.mouse.click(1, 1);
  page.on("pageerror", (error) => faults.push(error.message));
  await page.goto(`${cluster.url}/ui/`);
});

afterAll(async () => {
  await Promise.all([browser?.close(), cluster?.stop()]);
  rmSync(etc, { recursive: true });
  expect(faults).toEqual([]);
});

const textOf = (selector) =>
  // biome-ignore lint/performance/useDomNodeTextContent: the spaces between cells come from the layout
  page.evaluate((wanted) => document.querySelector(wanted)?.innerText ?? "", selector);
const shows = (text, selector = "body") => expect.poll(() => textOf(selector)).toMatch(text);

async function press(...chords) {
  for (const keys of chords.map((chord) => chord.split("+"))) {
    for (const key of keys) await page.keyboard.down(key);
    for (const key of keys.toReversed()) await page.keyboard.up(key);
  }
}

/** Tabs to the control of that name. */
async function reach(name, chord = "Tab") {
  for (let stops = 0; stops < MAX_TAB_STOPS; stops++) {
    const focused = await page.evaluate(() => {
      const element = document.activeElement.shadowRoot?.activeElement ?? document.activeElement;
      return element.ariaLabel ?? element.textContent;
    });
    if (focused.trim() === name) return;
    await press(chord);
  }
  throw new Error(`The keyboard does not reach ${name}`);
}

async function activate(name, chord = "Tab") {
  await reach(name, chord);
  await press("Enter");
}

async function signIn(user, password = passwordOf(user)) {
  await shows("Password");
  await page.keyboard.type(user);
  await press("Tab");
  await page.keyboard.type(password);
  await press("Enter");
}

async function run(sql) {
  await press("Control+a");
  await page.keyboard.type(sql);
  await press("Control+Enter");
}

test("a user signs in, runs a script, and sorts and charts its result", async () => {
  await signIn("bob", "wrong");
  await shows("Wrong user or password");
  await page.keyboard.type(passwordOf("bob"));
  await press("Enter");
  await shows("Sign out");
  await run("CREATE TABLE pay AS SELECT 9 n UNION SELECT 10; TABLE pay");
  await shows("2 rows", ".result");
  await shows("integer", ".grid");
  await activate("Result");
  await press("Enter");
  await shows(/1\s+10\s+2\s+9/, ".grid");
  await activate("Bar chart", "Shift+Tab");
  const barHeights = () =>
    [...document.querySelectorAll("rect.mark")].map((bar) => bar.getBoundingClientRect().height > 50);
  await expect.poll(() => page.evaluate(barHeights)).toEqual([true, true]);
});

test("the result leads to its stages, and the tree to a table's page", async () => {
  await activate("Stages", "Shift+Tab");
  await shows("Scan warehouse.public.pay");
  bobsQuery = await page.evaluate(() => location.hash);
  await activate("Open in the editor");
  await shows("Draft 1");
  await reach("Search tables and columns", "Shift+Tab");
  await page.keyboard.type("pay");
  await shows(/^warehouse\s+public\s+pay$/, ".tree");
  await reach("Catalogs");
  await press("End", "Enter");
  await shows("Preview");
  await activate("DDL");
  await shows("CREATE TABLE");
});

test("the other views and the theme", async () => {
  await activate("Advisor", "Shift+Tab");
  await shows("Advise");
  await reach("Workload");
  await page.keyboard.type("TABLE pay");
  await activate("Advise");
  await shows("DISTRIBUTED");
  await activate("Tables", "Shift+Tab");
  await shows("Tables", "h1");
  await shows("pay", "table");
  await activate("Workers", "Shift+Tab");
  await shows("active", "table");
  await activate("Queries", "Shift+Tab");
  await shows("CREATE TABLE pay", "table");
  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const light = await background();
  await activate("Switch between light and dark", "Shift+Tab");
  expect(await background()).not.toBe(light);
});

test("after a sign-out, the next user has none of the last one's drafts, tables or queries", async () => {
  await activate("Sign out", "Shift+Tab");
  await signIn("ann");
  await shows("Sign out");
  expect(await page.evaluate(() => document.documentElement.dataset.theme)).toBe("dark");
  await shows(/^Example$/, "[aria-label=Drafts]");
  await shows("warehouse", ".tree");
  await run("TABLE pay");
  await shows("Access Denied");
  expect(await textOf(".tree")).not.toContain("pay");
  await page.evaluate((hash) => location.assign(hash), bobsQuery);
  await shows("another user's query");
});
