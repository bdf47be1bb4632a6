import { readFileSync, rmSync } from "node:fs";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { startCluster } from "../support/cluster.ts";
import { passwordLines, passwordOf, writeEtc } from "../support/security.ts";
import { launchChromium } from "./servers/browser.ts";

let browser, cluster;

beforeAll(async () => {
  [browser, cluster] = await Promise.all([launchChromium(), startCluster({ workers: 3, env: { USER: "test" } })]);
  await cluster.query("CREATE TABLE orders AS SELECT * FROM tpch.tiny.orders DISTRIBUTED BY (o_orderstatus)");
  await cluster.query("CREATE TABLE customer AS SELECT * FROM tpch.tiny.customer DISTRIBUTED RANDOMLY");
});

afterAll(() => Promise.all([browser?.close(), cluster?.stop()]));

const eventually = (read) => expect.poll(read);

/** A page that fails the test if it throws, breaks its policy, or asks another server for anything. */
async function openConsole(view = "", { url = cluster.url, ...options } = {}) {
  const page = await browser.newPage(options);
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on(
    "console",
    (message) => /Content.Security.Policy|Trusted/i.test(message.text()) && faults.push(message.text()),
  );
  page.on("request", (request) => new URL(request.url()).origin !== url && faults.push(request.url()));
  onTestFinished(async () => {
    await page.close();
    expect(faults).toEqual([]);
  });
  await page.goto(`${url}/#/${view}`);
  await page.getByRole("navigation").waitFor();
  async function run(sql) {
    await page.getByLabel("SQL").fill(sql);
    await page.keyboard.press("Control+Enter");
    await page.getByRole("button", { name: "Run", exact: true }).waitFor();
  }
  const go = (name) => page.getByRole("link", { name, exact: true }).click();
  return { page, run, go, cells: () => page.locator("td").allTextContents() };
}

test("the editor runs a script in one session, keeps every digit, and points at an error", async () => {
  const { page, run, cells } = await openConsole();
  await run("USE tpch.tiny; SELECT r_name, 9007199254740993, NULL FROM region WHERE r_regionkey = 2");
  expect(await cells()).toEqual(["ASIA", "9007199254740993", "NULL"]);
  await run("SELECT 1;\nSELECT r_nme FROM region; SELECT 2");
  expect(await page.getByRole("alert").textContent()).toMatch(/line 2:8: .*'r_name'.*\n {2}SELECT r_nme.*\n {9}\^/);
  expect(await cells()).toEqual(["1"]);
  await page.keyboard.press("Control+Shift+ArrowLeft");
  await page.keyboard.press("Control+Shift+ArrowLeft");
  await page.keyboard.press("Control+Enter");
  await eventually(cells).toEqual(["2"]);
});

test("data stays text, in the page and in the download", async () => {
  const { page, run, go, cells } = await openConsole();
  await run(`SELECT '<b>é</b>' AS "<i>", '=1+1' AS "@x", -5 AS n`);
  expect(await cells()).toEqual(["<b>é</b>", "=1+1", "-5"]);
  expect(await page.locator("main b, main i").count()).toBe(0);
  const [download] = await Promise.all([page.waitForEvent("download"), page.getByText("Download CSV").click()]);
  expect(readFileSync(await download.path(), "utf8")).toBe(`\ufeff"<i>","'@x","n"\r\n"<b>é</b>","'=1+1",-5\r\n`);
  await go("Queries");
  await page.getByRole("link", { name: "<b>é</b>" }).waitFor();
});

test("the download has the rows that the page leaves out", async () => {
  const { page, run } = await openConsole();
  await run("SELECT o_orderkey FROM orders");
  expect(await page.locator("td").count()).toBe(1000);
  const [download] = await Promise.all([page.waitForEvent("download"), page.getByText("Download CSV").click()]);
  expect(
    readFileSync(await download.path(), "utf8")
      .trimEnd()
      .split("\r\n"),
  ).toHaveLength(15_001);
});

test("a running query is listed, and can be cancelled there or with Escape", async () => {
  const { page, go } = await openConsole();
  await page.getByLabel("SQL").fill("SELECT max(l_comment) FROM tpch.sf10000.lineitem");
  await page.keyboard.press("Control+Enter");
  await go("Queries");
  await page.getByRole("row", { name: "sf10000" }).getByRole("button", { name: "Cancel" }).click();
  await page.getByRole("row", { name: /canceled.*sf10000/ }).waitFor();
  await go("Editor");
  await page.getByText("Query was canceled").waitFor();
  await page.keyboard.press("Control+Enter");
  await page.getByText(/running .* splits/).waitFor();
  await page.keyboard.press("Escape");
  await page.getByText("Query was canceled").waitFor();
});

test("the keyboard reaches the views, and the theme follows the system until it is switched", async () => {
  const { page } = await openConsole("editor", { colorScheme: "dark" });
  const brightness = () => page.evaluate("Number(/\\d+/.exec(getComputedStyle(document.body).backgroundColor))");
  expect(await brightness()).toBeLessThan(64);
  for (const key of ["Shift+Tab", "Enter", "Shift+Tab", "Shift+Tab", "Enter"]) await page.keyboard.press(key);
  await page.getByRole("heading", { name: "Advisor" }).waitFor();
  await page.reload();
  await eventually(brightness).toBeGreaterThan(192);
});

test("with passwords, it is behind the login, and shows what the rules allow", async () => {
  const rules = {
    tables: [
      { user: "bob", privileges: ["SELECT", "INSERT", "OWNERSHIP"] },
      { catalog: "system", privileges: ["SELECT"] },
    ],
    queries: [{ allow: ["execute"] }],
  };
  const etc = writeEtc({ passwords: passwordLines("ann", "bob"), rules });
  const { url, stop } = await startCluster({ flags: ["--etc", etc] });
  onTestFinished(() => stop().then(() => rmSync(etc, { recursive: true })));
  expect((await fetch(`${url}/ui/`)).status).toBe(401);
  const signIn = (username) => openConsole("", { url, httpCredentials: { username, password: passwordOf(username) } });

  const bob = await signIn("bob");
  await bob.run("CREATE TABLE bobs AS SELECT 1 AS n");
  await bob.go("Stages");
  await bob.page.getByText("Write warehouse.public.bobs").waitFor();

  const ann = await signIn("ann");
  await ann.page.getByText("Signed in as ann").waitFor();
  await ann.run("SELECT current_user");
  expect(await ann.cells()).toEqual(["ann"]);
  await ann.go("Queries");
  await eventually(() => ann.page.locator("td.statement").allTextContents()).toEqual(["SELECT current_user"]);
  await ann.go("Tables");
  await ann.page.getByText("no tables").waitFor();
  await ann.page.goto(bob.page.url());
  await ann.page.getByText("This is another user's query").waitFor();
});
