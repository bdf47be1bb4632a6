import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { startCluster } from "../../support/cluster.ts";
import { launchChromium } from "../servers/browser.ts";
import { editorOf } from "./editor-page.ts";
import { accessibilityFaults, goTo, openConsole } from "./page.ts";

const ENDLESS = "SELECT * FROM tpch.sf10000.lineitem WHERE l_comment = 'none'";
const MARKUP = "<img src=x onerror=alert(1)>";
const files = mkdtempSync(path.join(tmpdir(), "skein-console-"));
let browser, cluster;

beforeAll(async () => {
  for (let n = 0; n < 2000; n++) writeFileSync(path.join(files, `t${String(n).padStart(4, "0")}.csv`), "a,b\n1,2\n");
  [browser, cluster] = await Promise.all([
    launchChromium(),
    startCluster({ flags: ["--files", files], env: { USER: "test" } }),
  ]);
  await cluster.query("CREATE TABLE log (note varchar)");
  await cluster.query(`CREATE TABLE "${MARKUP}" AS SELECT '${MARKUP}' AS "<i>", '=1+1' AS "@x", -5 AS n`);
});

afterAll(async () => {
  await Promise.all([browser?.close(), cluster?.stop()]);
  rmSync(files, { recursive: true });
});

const eventually = (read) => expect.poll(read);
const insert = (note) => `INSERT INTO log VALUES ('${note}')`;
const countOf = async (note) => (await cluster.query(`SELECT count(*) FROM log WHERE note = '${note}'`)).rows[0][0];

async function openEditor(options = {}) {
  const page = await openConsole(browser, cluster.url, "editor", options);
  return { page, ...editorOf(page) };
}

/** Calls `handle` in place of sending the statement. */
const intercept = (page, sql, handle) =>
  page.route("**/v1/statement", (route) => (route.request().postData() === sql ? handle(route) : route.fallback()));

async function downloaded(page) {
  const [download] = await Promise.all([page.waitForEvent("download"), page.getByLabel("Download CSV").click()]);
  return readFileSync(await download.path(), "utf8");
}

describe("a write runs once", () => {
  test("through an outage, a lost answer, and a request that the browser repeats", async () => {
    const { page, start, run, idle, outcome, labels } = await openEditor();
    await intercept(page, insert("offline"), async (route) => {
      const response = await route.fetch();
      await page.context().setOffline(true);
      await route.fulfill({ response });
    });
    const failedPage = page.waitForEvent("requestfailed", (request) => request.url().includes("/executing/"));
    await start(insert("offline"));
    await failedPage;
    await page.getByText("Trying again").waitFor();
    await eventually(() => countOf("offline")).toBe(1);
    await page.context().setOffline(false);
    await idle();
    expect(await outcome()).toBe("INSERT: 1 row");
    await eventually(() => page.getByText("cannot be reached").count()).toBe(0);

    await intercept(page, insert("lost"), (route) => route.fetch().then(() => route.abort()));
    await run(`${insert("lost")}; SELECT 1`);
    expect([await outcome(), await labels()]).toEqual(["Outcome unknown", [`1 ${insert("lost")}`]]);
    expect(await page.getByRole("button", { name: "go on" }).count()).toBe(0);

    await intercept(page, insert("resent"), (route) => route.fetch().then(() => route.continue()));
    await run(insert("resent"));
    await eventually(() => Promise.all(["offline", "lost", "resent"].map(countOf))).toEqual([1, 1, 1]);
  });

  test("after two clicks on Run; and Esc cancels after a click", async () => {
    const { page, write, button, idle, outcome } = await openEditor();
    await write(insert("clicked"));
    for (const time of [10_000, 10_250]) {
      await page.clock.setFixedTime(time);
      await button("Run").click();
      await idle();
    }
    await page.getByText("That looked like a double click").waitFor();
    expect(await countOf("clicked")).toBe(1);
    await page.clock.setFixedTime(12_000);
    await button("Run").click();
    await eventually(() => countOf("clicked")).toBe(2);
    await idle();

    await write("SELECT random()");
    const values = new Set();
    for (const _ of [1, 2]) {
      await button("Run").click();
      await idle();
      values.add(await page.getByRole("gridcell").textContent());
    }
    expect(values.size).toBe(2);

    await write(ENDLESS);
    await button("Run").click();
    await page.getByRole("link", { name: "Stages" }).click();
    await page.getByText("running", { exact: true }).first().waitFor();
    await page.goBack();
    await page.getByRole("progressbar").waitFor();
    await button("Run").focus();
    await page.keyboard.press("Escape");
    await eventually(outcome).toBe("Canceled");
  });

  test("when a query is opened in the editor, which gives it its own draft and schema", async () => {
    const { page, run, button, idle, lines, cells } = await openEditor();
    await run(insert("old"));
    const { id } = await cluster.connect({ catalog: "tpch", schema: "tiny" })("SELECT count(*) FROM customer");
    await page.goto(`${cluster.url}/ui/#/queries/${id}`);
    await button("Open in the editor").click();
    await button("Run").click();
    await idle();
    expect([await lines(), await cells()]).toEqual([["SELECT count(*) FROM customer"], ["1500"]]);
    expect(await countOf("old")).toBe(1);
  });
});

test("a reload asks first, in any view, and then says what it stopped", async () => {
  const { page, run, start, button, idle } = await openEditor();
  const askedToStay = async () => {
    const [dialog] = await Promise.all([
      page.waitForEvent("dialog"),
      page.evaluate("void setTimeout(() => location.reload())"),
    ]);
    expect(dialog.type()).toBe("beforeunload");
    return dialog;
  };
  await start(ENDLESS);
  await goTo(page, "Workers");
  await (await askedToStay()).dismiss();
  await goTo(page, "Editor");
  await page.getByRole("progressbar").waitFor();
  await button("Cancel").click();
  await idle();

  await run(`START TRANSACTION; ${insert("kept")}`);
  await (await askedToStay()).dismiss();
  await button("Commit").click();
  await eventually(() => countOf("kept")).toBe(1);
  await idle();

  await run(`START TRANSACTION; ${insert("dropped")}`);
  await (await askedToStay()).accept();
  await page.getByText("the open transaction of “Example” was rolled back").waitFor();
  const rollbacks = "SELECT count(*) FROM system.runtime.queries WHERE query = 'ROLLBACK' AND state = 'FINISHED'";
  await eventually(async () => (await cluster.query(rollbacks)).rows).toEqual([[1]]);
});

test("an error is marked at its place in the script, which can go on from there", async () => {
  const { page, text, write, run, button, idle, cells, labels, alert } = await openEditor();
  await run(
    `${insert("first")};\nUSE tpch.tiny;\nSELECT count(*)\nFROM nation\nJION region ON true;\nSELECT 1 / 0;\nSELECT 9007199254740993, NULL`,
  );
  expect(await alert()).toMatch(/^Statement 3, on line 3, failedline 5:1: 'JION'.*'JOIN'\?\n {2}JION .*\n {2}\^$/);
  expect(await page.locator(".cm-error").allTextContents()).toEqual(["JION"]);
  expect(await accessibilityFaults(page)).toEqual([]);
  await page.locator(".cm-error").dblclick();
  await page.keyboard.type("JOIN");
  await page.keyboard.press("Control+Home");
  await page.keyboard.insertText("-- A line more\n");
  await button("Go on from this statement").click();
  await eventually(alert).toMatch(/^Statement 5, on line 7, failed.*by zero/);
  await button("Skip it and go on").click();
  await eventually(cells).toEqual(["9007199254740993", "NULL"]);
  await page.getByRole("button", { name: "4 SELECT count(*) FROM nation JOIN" }).click();
  expect([await cells(), (await labels()).length, await countOf("first")]).toEqual([["125"], 6, 1]);

  await run("SELECT 1; SHOW TABLES FROM warehouse");
  expect(await alert()).toContain("'warehouse' is a catalog");
  await write("SELECT 2; SELECT 3");
  await button("Go on from this statement").click();
  await page.getByText("no longer in the draft").waitFor();

  await run("SELECT 1 / 0;\nSELECT 'next';\nSELECT 'last'");
  for (const key of ["Control+Home", "Shift+ArrowDown", "Delete"]) await text.press(key);
  await button("Skip it and go on").click();
  await eventually(labels).toEqual(["1 SELECT 1 / 0", "2 SELECT 'next'", "3 SELECT 'last'"]);
  await idle();

  await run("START TRANSACTION; SELECT 1 / 0; COMMIT");
  await page.getByText("The transaction has failed. End it with ROLLBACK").waitFor();
  expect(await page.getByRole("button", { name: /go on|^Commit/i }).count()).toBe(0);
  await button("Roll back").click();
  await idle();
  expect(await page.getByText("The transaction has failed").count()).toBe(0);
});

test("drafts keep their names and places, in another tab too, and are not the next user's", async () => {
  const { page, run, button, lines, cells } = await openEditor({ viewport: { width: 375, height: 700 } });
  await button("New draft").click();
  await button("Rename the draft").click();
  await page.keyboard.type(`${MARKUP}\n`);
  await page.getByLabel("Catalog", { exact: true }).selectOption("tpch");
  await page.getByLabel("Schema").selectOption("tiny");
  await page.getByLabel("Dialect").selectOption("PostgreSQL");
  await run("SELECT pg_typeof(r_regionkey) FROM region LIMIT 1");
  expect(await cells()).toEqual(["bigint"]);

  const opening = page.waitForEvent("popup");
  await page.evaluate("void open(location.href)");
  const other = await opening;
  await editorOf(other).button(MARKUP).waitFor();
  expect(await other.getByLabel("Schema").inputValue()).toBe("tiny");
  expect(await other.getByLabel("Dialect").inputValue()).toBe("postgresql");
  await editorOf(other).write("SELECT 'mine'");
  await eventually(lines).toEqual(["SELECT 'mine'"]);

  await button("Sign out").click();
  await other.getByLabel("User").waitFor();
  await page.getByLabel("User").fill("someone.with.a.very.long.name@example.com");
  expect(await accessibilityFaults(page)).toEqual([]);
  await button("Sign in").click();
  await eventually(() => page.getByRole("list", { name: "Drafts" }).textContent()).toBe("Example");
  const [logo, name] = await Promise.all([".brand", ".user"].map((part) => page.locator(part).boundingBox()));
  expect(await page.locator(".brand").evaluate((brand) => brand.scrollWidth <= brand.clientWidth)).toBe(true);
  expect(name.x).toBeGreaterThanOrEqual(logo.x + logo.width);
  expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(375);
});

test("markup stays text, and a formula is no formula in the download or on the clipboard", async () => {
  const { page, run, cells, button, alert } = await openEditor({ permissions: ["clipboard-read", "clipboard-write"] });
  await page.getByRole("treeitem", { name: MARKUP }).click({ position: { x: 60, y: 10 } });
  await page.getByRole("treeitem", { name: "<i> varchar" }).waitFor();
  await run(`SELECT * FROM "${MARKUP}"; SELECT CAST('${MARKUP}' AS integer)`);
  expect(await alert()).toContain(MARKUP);
  expect(await page.locator("main img, main i").count()).toBe(0);
  await page.getByRole("button", { name: "1 SELECT *" }).click();
  expect(await cells()).toEqual([MARKUP, "=1+1", "-5"]);
  expect(await downloaded(page)).toBe(`\ufeff"<i>","'@x","n"\r\n"${MARKUP}","'=1+1",-5\r\n`);
  await button("Copy all rows").click();
  await eventually(() => page.evaluate("navigator.clipboard.readText()")).toBe(`<i>\t'@x\tn\n${MARKUP}\t'=1+1\t-5`);
  expect(await accessibilityFaults(page)).toEqual([]);
  await button("Bar chart").click();
  expect(await page.locator(".mark title").textContent()).toBe(`${MARKUP}: -5`);
  expect(await accessibilityFaults(page)).toEqual([]);
});

test("the grid draws a screenful of 100,000 rows, sorts them as numbers, and copies a selection", async () => {
  const { page, run, cells } = await openEditor({ permissions: ["clipboard-read", "clipboard-write"] });
  await run("SELECT a * 1000 + b AS n FROM UNNEST(sequence(0, 99)) x (a), UNNEST(sequence(1, 1000)) y (b)");
  await page.getByRole("grid").focus();
  for (const key of ["Enter", "Control+End", "Shift+ArrowUp", "Control+c"]) await page.keyboard.press(key);
  await eventually(() => page.evaluate("navigator.clipboard.readText()")).toBe("99999\n100000");
  await eventually(async () => (await cells()).at(-1)).toBe("100000");
  expect((await cells()).length).toBeLessThan(50);
  await page.getByRole("columnheader", { name: "bigint" }).click();
  await eventually(async () => (await cells()).slice(0, 2)).toEqual(["100000", "99999"]);
  expect((await downloaded(page)).trimEnd().split("\r\n")).toHaveLength(100_001);
});

test("the tree draws a screenful of 2,000 tables, finds tables and columns, and completion knows them", async () => {
  const { page, write, run, lines, cells, idle } = await openEditor();
  const items = () => page.getByRole("treeitem").locator(".name").allTextContents();
  const search = page.getByRole("searchbox");
  await search.fill("t");
  await page.getByRole("treeitem", { name: "t0001" }).waitFor();
  expect((await items()).length).toBeLessThan(50);
  await search.fill("T1999");
  await eventually(items).toEqual(["files", expect.any(String), "t1999"]);
  await run("CREATE SCHEMA other; CREATE TABLE other.fresh (a_rare_column int)");
  await search.fill("rare");
  await eventually(items).toEqual(["warehouse", "other", "fresh", "a_rare_column"]);

  await write("SELECT 1;\nSELECT max() FROM tpch.tiny.nation n");
  for (let left = ") FROM tpch.tiny.nation n".length; left > 0; left--) await page.keyboard.press("ArrowLeft");
  await page.keyboard.type("n.n_na");
  await eventually(() => page.locator(".cm-completionLabel").first().textContent()).toBe("n_name");
  expect(await accessibilityFaults(page)).toEqual([]);
  await page.keyboard.press("Tab");
  expect((await lines())[1]).toBe("SELECT max(n.n_name) FROM tpch.tiny.nation n");
  await page.keyboard.press("Control+Shift+Enter");
  await idle();
  expect([await cells(), await editorOf(page).labels()]).toEqual([["VIETNAM"], [`1 ${(await lines())[1]}`]]);
});
