/** The views of queries, workers, tables and advice. The last tests kill the workers and restart the coordinator. */
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { startNodeProcess } from "../../../bench/server-process.ts";
import { formatBytes } from "../../../src/config/units.ts";
import { startCluster } from "../../support/cluster.ts";
import { launchChromium } from "../servers/browser.ts";
import { editorOf } from "./editor-page.ts";
import { accessibilityFaults, goTo, openConsole } from "./page.ts";

const env = { USER: "test", SKEIN_CLUSTER_SECRET: "a secret of the whole cluster" };
const USER = { headers: { "x-trino-user": "test" } };
const JOIN = "SELECT max(o_comment || c_name) FROM orders JOIN customer ON o_custkey = c_custkey";
const ENDLESS = "SELECT max(l_comment) FROM tpch.sf10000.lineitem";

let browser, data, cluster, workers, workerIds;

beforeAll(async () => {
  data = mkdtempSync(path.join(tmpdir(), "skein-test-"));
  [browser, cluster] = await Promise.all([
    launchChromium(),
    startCluster({ workers: 0, env, flags: ["--data", data] }),
  ]);
  workers = await Promise.all([1, 2].map(() => startNodeProcess(["worker", "--coordinator", cluster.url], env)));
  const active = async () => (await (await fetch(`${cluster.url}/ui/api/cluster`)).json()).workers;
  await vi.waitUntil(async () => (await active()).length === 2, { timeout: 60_000 });
  workerIds = await active();
  await cluster.query("CREATE TABLE orders AS SELECT * FROM tpch.tiny.orders DISTRIBUTED BY (o_shippriority)");
  await cluster.query("CREATE TABLE customer AS SELECT * FROM tpch.tiny.customer DISTRIBUTED RANDOMLY");
});

afterAll(async () => {
  await Promise.all([browser?.close(), cluster?.stop(), ...(workers ?? []).map(({ stop }) => stop())]);
  rmSync(data, { recursive: true });
});

const open = (view) => openConsole(browser, cluster.url, view);
const button = (page, name) => page.getByRole("button", { name, exact: true });
const figure = (page, name) => page.locator(`dt:text-is("${name}") + dd`).textContent();
const editorText = async (page) => (await editorOf(page).lines()).join("\n");

/** Tabs to the element, and presses Enter. */
async function choose(page, target) {
  await target.waitFor();
  for (let tabs = 0; !(await target.evaluate((element) => element.matches(":focus"))); tabs++) {
    expect(tabs).toBeLessThan(40);
    await page.keyboard.press("Tab");
  }
  await page.keyboard.press("Enter");
}

test("a query's page has its stages, what was exchanged and gathered, and the slowest stage's operators", async () => {
  const query = cluster.connect({ source: "skein-console", properties: { join_distribution_type: "repartitioned" } });
  const { id } = await query(JOIN);
  const { rows } = await query(
    `SELECT sum(output_bytes) FROM system.runtime.tasks WHERE query_id = '${id}' GROUP BY stage_id HAVING sum(output_rows) = 1500`,
  );
  const page = await open(`queries/${id}`);
  await expect.poll(() => page.locator(".graph svg g").count()).toBe(3);
  const edge = (hasText) => page.locator(".edge", { hasText }).textContent();
  expect(await edge("repartition on c_custkey")).toContain(`1,500 rows · ${formatBytes(rows[0][0])}`);
  expect(await edge("gather")).toContain(`· ${await figure(page, "Gathered")}`);
  await page.getByText("Exchanged counts repartitions and broadcasts").waitFor();

  const stage = (hasText) => page.getByRole("article").filter({ hasText });
  expect(await stage("customer").textContent()).toMatch(/1,500 rows.*estimated 1,500.*2 tasks.*skew 1.00/);
  const slowest = await stage("slowest").getByRole("heading").textContent();
  await page.getByRole("heading", { name: `Operators of ${slowest}, the slowest` }).waitFor();
  await choose(page, stage("Join").getByRole("button"));
  await page
    .getByRole("region", { name: "Operators" })
    .getByText(/Join inner, repartitioned15,000 rows · [\d.]+m?s/)
    .waitFor();
  const nodes = await page.getByRole("region", { name: "Tasks" }).locator("td:nth-child(2)").allTextContents();
  expect(nodes.toSorted()).toEqual(workerIds);
  expect(await accessibilityFaults(page)).toEqual([]);
});

test("another user's query is followed live, is canceled in the list and on its page, and Back keeps the search", async () => {
  const page = await open("queries");
  await page.getByRole("searchbox").fill("sf10000");
  await page.getByText("No query matches.").waitFor();
  const running = expect(cluster.connect({ user: "ann" })(ENDLESS)).rejects.toThrow("Query was canceled");
  await choose(page, page.getByRole("link", { name: ENDLESS }));
  await page.getByRole("article").getByText("running").waitFor();
  await choose(page, button(page, "Cancel"));
  await running;
  await expect.poll(() => figure(page, "State")).toBe("canceled");
  expect(await page.getByRole("main").textContent()).not.toContain("failed");
  await page.goBack();
  await page.getByRole("row", { name: /^canceled.*sf10000.*ann/ }).waitFor();
  expect(await page.getByRole("searchbox").inputValue()).toBe("sf10000");
});

test("a search runs no statement, and markup in a statement or an error stays text", async () => {
  await expect(cluster.connect({ user: "<u>" })(`SELECT "<b>x</b>"`)).rejects.toThrow("cannot be resolved");
  const page = await open("queries");
  const statements = [];
  page.on("request", (request) => request.url().includes("/v1/statement") && statements.push(request.postData()));
  await page.getByRole("searchbox").pressSequentially("<B>x");
  await expect.poll(() => page.locator("td.statement a").allTextContents()).toEqual([`SELECT "<b>x</b>"`]);
  expect(await accessibilityFaults(page)).toEqual([]);
  await page.getByRole("link", { name: "<b>x</b>" }).click();
  await page.getByRole("alert").getByText("Column '<b>x</b>' cannot be resolved").waitFor();
  expect(await page.locator("main b, main u").count()).toBe(0);
  expect(statements).toEqual([]);
});

test("a query opens in the editor with its own catalog, schema, search path and dialect", async () => {
  const query = cluster.connect({ catalog: "tpch", properties: { sql_dialect: "postgresql" } });
  await query("SET search_path TO information_schema, tiny");
  const { id } = await query("SELECT count(*)::text || ' orders' FROM orders WHERE o_orderkey < 3");
  await cluster.query("DELETE FROM orders WHERE o_orderkey < 3");
  const page = await open(`queries/${id}`);
  await button(page, "Open in the editor").click();
  await expect.poll(() => editorText(page)).toMatch(/^SET search_path TO information_schema, tiny;/);
  await editorOf(page).text.press("Control+Enter");
  await page.getByRole("gridcell", { name: "2 orders", exact: true }).waitFor();
});

test("a table's page quotes its name, follows writes, and offers to restore a version", async () => {
  const name = `<i>it's "a/b"`;
  const table = `"<i>it's ""a/b"""`;
  await cluster.query(`CREATE TABLE ${table} ("<b>" varchar, d date) WITH (partitioning = ARRAY['year(d)'])`);
  await cluster.query(`INSERT INTO ${table} VALUES ('<u>one</u>', DATE '2024-05-06')`);
  const page = await open("tables");
  await choose(page, page.getByRole("link", { name }));
  await page.getByRole("row", { name: /^<b> varchar 1 0%/ }).waitFor();
  expect(await page.locator(".bar-label").allTextContents()).toEqual(workerIds);
  expect(await accessibilityFaults(page)).toEqual([]);

  await choose(page, button(page, "Preview"));
  await page.getByRole("cell", { name: "<u>one</u>" }).waitFor();
  expect(await page.locator("main b, main i, main u").count()).toBe(0);
  await choose(page, button(page, "DDL"));
  await page.getByText(`CREATE TABLE warehouse.public.${table}`).waitFor();
  await choose(page, button(page, "Partitions"));
  await page.getByRole("row", { name: /^d_year=2024 1 0/ }).waitFor();
  await choose(page, button(page, "Layouts"));
  await page.getByText("It has no second layout").waitFor();
  await cluster.query(`ALTER TABLE ${table} ADD LAYOUT copy DISTRIBUTED REPLICATED`);
  await page.getByRole("row", { name: /^copy <b>, d replicated/ }).waitFor();

  await choose(page, button(page, "History"));
  await cluster.query(`DELETE FROM ${table}`);
  await page.getByRole("cell", { name: "DELETE" }).waitFor();
  await choose(page, page.getByRole("row", { name: "INSERT" }).getByRole("button", { name: "Restore" }));
  await expect.poll(() => editorText(page)).toContain("RESTORE");
  await cluster.query(await editorText(page));
  expect((await cluster.query(`SELECT "<b>" FROM ${table}`)).rows).toEqual([["<u>one</u>"]]);
});

test("a view and another catalog's table have pages too", async () => {
  await cluster.query("CREATE VIEW regions AS SELECT r_name FROM tpch.tiny.region");
  const page = await open("tables/warehouse/public/regions?section=ddl");
  await page.getByText("CREATE VIEW warehouse.public.regions").waitFor();
  await page.goto(`${cluster.url}/ui/#/tables/tpch/tiny/nation`);
  await page.getByRole("row", { name: /^n_nationkey bigint 25 0% 0 24/ }).waitFor();
  expect(await page.locator(".sections button").allTextContents()).toEqual(["Overview", "Preview", "DDL"]);
});

test("the advice outlasts its view, agrees with Tables, and Tables follows the changes", async () => {
  const page = await open("advisor");
  await page.getByLabel("Workload").fill(`${JOIN};\n${JOIN};\nSELECT "<b>" FROM orders`);
  await choose(page, button(page, "Advise"));
  const orders = page.getByRole("article").filter({ has: page.getByRole("heading", { name: "public.orders" }) });
  expect(await orders.locator(".warning").textContent()).toBe("1 of 2 workers empty");
  expect(await orders.locator(".bar-label").allTextContents()).toEqual([...workerIds, ...workerIds]);
  expect(await page.locator('main [data-tone="warning"].notice').textContent()).toMatch(
    /1 skipped.*Line 3: Column '<b>'/,
  );
  expect(await accessibilityFaults(page)).toEqual([]);

  await goTo(page, "Tables");
  await page.getByLabel("Skewed only").check();
  await expect
    .poll(() => page.locator("tbody tr").allTextContents())
    .toEqual([expect.stringMatching(/^public.ordersHashed on o_shippriority.*1 of 2 workers empty$/)]);
  expect(await accessibilityFaults(page)).toEqual([]);
  await goTo(page, "Advisor");
  expect(await page.getByLabel("Workload").inputValue()).toContain(JOIN);
  const script = await page.getByRole("region", { name: "The changes" }).textContent();
  await button(page, "Open the changes in the editor").click();
  await expect.poll(() => editorText(page)).toMatch(/^-- .*o_shippriority/m);

  await goTo(page, "Tables");
  await page.getByRole("row", { name: "Hashed on o_shippriority" }).waitFor();
  const ann = cluster.connect({ user: "ann" });
  for (const statement of script.split(";").slice(0, -1)) await ann(statement);
  await page.getByRole("row", { name: /orders Hashed on o_(cust|order)key .* skew 1\./ }).waitFor();
});

test("the advisor takes another schema, and can be canceled", async () => {
  const page = await open("advisor");
  await page.getByLabel("Catalog").selectOption("tpch");
  await page.getByLabel("Schema").selectOption("sf1000");
  await page.getByLabel("Workload").fill("SELECT 1 FROM orders JOIN lineitem ON o_orderkey = l_orderkey");
  await button(page, "Advise").click();
  const advising = async () =>
    (await (await fetch(`${cluster.url}/ui/api/queries?search=ADVISE`, USER)).json()).queries;
  await expect.poll(async () => (await advising())[0].status).toBe("running");
  await choose(page, button(page, "Cancel"));
  await expect.poll(async () => (await advising())[0].status).toBe("canceled");
  await expect.poll(() => button(page, "Advise").isEnabled()).toBe(true);
});

test("of 1,000 workers a page is drawn, with the lost one first", async () => {
  const tasks = { running: 0, finished: 0, failed: 0, milliseconds: 0 };
  const json = Array.from({ length: 1000 }, (_, n) => ({ id: `w${n}`, status: n === 777 ? "lost" : "active", tasks }));
  const page = await open("queries");
  await page.route("**/ui/api/nodes", (route) => route.fulfill({ json }));
  await goTo(page, "Workers");
  await page.getByText("1 to 50 of 1,000").waitFor();
  expect(await page.locator("tbody tr").count()).toBe(50);
  expect(await page.locator("tbody tr").first().textContent()).toMatch(/^w777lost/);
  await choose(page, button(page, "Next"));
  await page.getByText("51 to 100 of 1,000").waitFor();
});

test("killed workers stay listed as lost, and every view says that none is left", async () => {
  const page = await open("workers");
  await expect.poll(() => page.getByRole("row", { name: /^worker-.* active/ }).count()).toBe(2);
  for (const worker of workers) worker.process.kill("SIGKILL");
  for (const id of workerIds) await page.getByRole("row", { name: `${id} lost` }).waitFor();
  // Not by the 15 seconds that a frozen worker is given.
  expect(await page.getByText("its heartbeats have stopped").count()).toBe(0);
  const alarm = page.getByRole("alert").filter({ hasText: "The cluster has no workers" });
  await alarm.waitFor();
  expect(await accessibilityFaults(page)).toEqual([]);
  for (const view of ["Queries", "Tables", "Advisor", "Editor"]) {
    await goTo(page, view);
    await alarm.waitFor();
  }
});

test("the history outlasts a restart", async () => {
  await cluster.stop();
  cluster = await startCluster({ workers: 0, env, flags: ["--data", data] });
  const page = await open("queries?status=finished");
  await page.getByRole("link", { name: JOIN, exact: true }).click();
  await expect.poll(() => page.locator(".graph svg g").count()).toBe(3);
});
