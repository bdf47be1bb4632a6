import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { MAX_STATEMENT_LENGTH } from "../../../src/sql/limits.ts";
import { startCluster } from "../../support/cluster.ts";
import { temporaryFolder } from "../../support/temporary-folder.ts";

const USER = { "X-Trino-User": "test" };
const HUGE_RESULT = "SELECT * FROM tpch.sf100.lineitem";

let cluster;
beforeAll(async () => {
  cluster = await startCluster();
});
afterAll(() => cluster.stop());

const post = (body, headers: object = USER, url = cluster.url) =>
  fetch(`${url}/v1/statement`, { method: "POST", body, headers });
const start = async (...args) => (await post(...args)).json();
const getJson = async (uri) => (await fetch(uri, { headers: USER })).json();

async function follow(uri) {
  const pages = [];
  for (let next = uri; ; ) {
    const response = await fetch(next);
    const page = await response.json();
    pages.push(page);
    next = page.nextUri;
    if (!next) return { pages, last: page, headers: response.headers, rows: pages.flatMap(({ data }) => data ?? []) };
  }
}
const run = async (...args) => follow((await start(...args)).nextUri);

async function firstRows(sql, url?) {
  let page = await start(sql, USER, url);
  for (;;) {
    const uri = page.nextUri;
    page = await getJson(uri);
    if (page.data) return { uri, page };
  }
}

const errorNameOf = async (id, url = cluster.url) => (await getJson(`${url}/v1/query/${id}`)).errorCode?.name;

test("the POST gives only a nextUri, and the last page has none", async () => {
  const opening = await start("SELECT 1.5 AS x, 'é' AS y");
  expect(Object.keys(opening).sort()).toEqual(["id", "infoUri", "nextUri", "stats", "warnings"]);
  const { pages, last, rows } = await follow(opening.nextUri);
  expect(rows).toEqual([["1.5", "é"]]);
  expect(pages.find((page) => page.data).columns).toMatchObject([
    { name: "x", type: "decimal(2, 1)" },
    { name: "y", type: "varchar(1)" },
  ]);
  expect(last).toMatchObject({ id: opening.id, stats: { state: "FINISHED" } });
  expect(last).not.toHaveProperty("nextUri");
});

test("a result of many pages arrives whole", async () => {
  const { pages, rows } = await run("SELECT * FROM tpch.tiny.lineitem");
  expect(pages.filter((page) => page.data).length).toBeGreaterThan(2);
  expect([[rows.length]]).toEqual((await run("SELECT count(*) FROM tpch.tiny.lineitem")).rows);
});

test("an error has Trino's name, code and location", async () => {
  const { last } = await run("SELECT 1 FROM\n  nowhere.x.y");
  expect(last.stats.state).toBe("FAILED");
  expect(last.error).toMatchObject({
    errorName: "CATALOG_NOT_FOUND",
    errorCode: 44,
    errorType: "USER_ERROR",
    errorLocation: { lineNumber: 2, columnNumber: 3 },
    failureInfo: { type: expect.any(String), suppressed: [], stack: [] },
  });
  expect((await run("SELECT 1", { ...USER, "X-Trino-Time-Zone": "Nowhere" })).last.error.message).toContain("Nowhere");
});

test("the latest page can be read again, and an earlier one cannot", async () => {
  const { uri, page } = await firstRows(HUGE_RESULT);
  expect(await getJson(uri)).toEqual(page);
  const [next, again] = await Promise.all([getJson(page.nextUri), getJson(page.nextUri)]);
  expect(again).toEqual(next);
  expect((await fetch(uri)).status).toBe(410);
  await fetch(next.nextUri, { method: "DELETE" });

  const final = await firstRows("SELECT random()");
  expect(await getJson(final.uri)).toEqual(final.page);
});

test.each(["X-Trino-", "X-Presto-"])("the session travels in %s headers", async (family) => {
  const send = (sql, name = "Source", value = "test") => run(sql, { [`${family}User`]: "u", [family + name]: value });
  const answer = async (sql, name, ...sent) => (await send(sql, ...sent)).headers.get(family + name);
  expect(await answer("USE tpch.tiny", "Set-Catalog")).toBe("tpch");
  expect(await answer("USE tpch.tiny", "Set-Schema")).toBe("tiny");
  expect(await answer("RESET SESSION reorder_joins", "Clear-Session")).toBe("reorder_joins");
  const setting = await answer("SET SESSION query_max_run_time = '1 h'", "Set-Session");
  expect(setting).toBe("query_max_run_time=1+h");
  expect((await send("SHOW SESSION LIKE 'query_max_run%'", "Session", setting)).rows[0][1]).toBe("1h");
  const prepared = await answer("PREPARE p FROM SELECT 'é, +', ?", "Added-Prepare");
  expect((await send("EXECUTE p USING 7", "Prepared-Statement", prepared)).rows).toEqual([["é, +", 7]]);
  expect(await answer("DEALLOCATE PREPARE p", "Deallocated-Prepare", "Prepared-Statement", prepared)).toBe("p");
  expect((await send("USE tpch.tiny")).last).toMatchObject({ updateType: "USE", columns: [] });
});

test("a transaction starts only for a client that keeps track of it", async () => {
  const within = (id) => ({ ...USER, "X-Trino-Transaction-Id": id });
  const id = (await run("START TRANSACTION", within("NONE"))).headers.get("X-Trino-Started-Transaction-Id");
  expect((await run("COMMIT", within(id))).headers.get("X-Trino-Clear-Transaction-Id")).toBe("true");
  expect((await run("START TRANSACTION")).last.error.errorName).toBe("INCOMPATIBLE_CLIENT");
});

test("a query is cancelled by its nextUri, or by its id", async () => {
  for (const target of [(page) => page.nextUri, (page) => `${cluster.url}/v1/query/${page.id}`]) {
    const { page } = await firstRows(HUGE_RESULT);
    expect((await fetch(target(page), { method: "DELETE", headers: USER })).status).toBe(204);
    expect((await follow(page.nextUri)).last.error.errorName).toBe("USER_CANCELED");
  }
});

test("a query ends when its client goes quiet, and not while it sends heartbeats", async () => {
  const etc = temporaryFolder({ "config.properties": "query.client.timeout=3s" });
  const impatient = await startCluster({ flags: ["--etc", etc, "--pg-port", "0"] });
  onTestFinished(impatient.stop);
  const stalled = new pg.Client(impatient.postgresUrl.replace("//", "//stalled@"));
  await stalled.connect();
  stalled.connection.stream.pause();
  const unread = stalled.query(HUGE_RESULT).catch((error) => error);
  const { page } = await firstRows(HUGE_RESULT, impatient.url);
  for (let beat = 0; beat < 40; beat++) {
    expect((await fetch(page.nextUri, { method: "HEAD" })).status).toBe(200);
    await sleep(100);
  }
  await expect.poll(() => errorNameOf(page.id, impatient.url)).toBe("ABANDONED_QUERY");
  expect((await fetch(page.nextUri)).status).toBe(404);

  const stalledError = async () =>
    (await impatient.query(`SELECT error_code FROM system.runtime.queries WHERE "user" = 'stalled'`)).rows;
  await expect.poll(stalledError).toEqual([["ABANDONED_QUERY"]]);
  stalled.connection.stream.resume();
  expect(await unread).toMatchObject({ code: "57014", message: expect.stringContaining("abandoned") });
  expect((await stalled.query("SELECT 1 AS a")).rows).toEqual([{ a: 1 }]);
  await stalled.end();
});

test("the prepared statements that came with a query count towards the history's limit", async () => {
  const heavy = { ...USER, "X-Trino-Prepared-Statement": `p=${"x".repeat(3_000_000)}` };
  const ids = [];
  while (ids.length < 7) ids.push((await run("SHOW CATALOGS", heavy)).last.id);
  const status = async (id) => (await fetch(`${cluster.url}/v1/query/${id}`, { headers: USER })).status;
  expect([await status(ids[0]), await status(ids[1])]).toEqual([410, 200]);
});

test("a web page can neither run a query nor guess a result's URL", async () => {
  expect((await post("SELECT 1", { "Content-Type": "text/plain" })).status).toBe(401);
  const preflight = await fetch(`${cluster.url}/v1/statement`, {
    method: "OPTIONS",
    headers: { Origin: "http://site.example", "Access-Control-Request-Headers": "x-trino-user" },
  });
  expect([preflight.ok, preflight.headers.get("Access-Control-Allow-Origin")]).toEqual([false, null]);
  const { id, nextUri } = await start("SELECT 1");
  expect((await fetch(nextUri.replace(/[\da-f]{40}/, "0".repeat(40)))).status).toBe(404);
  expect((await fetch(`${cluster.url}/v1/query/${id}`)).status).toBe(401);
});

test("the body is SQL whatever its content type", async () => {
  for (const type of ["application/json", "application/x-www-form-urlencoded"]) {
    expect((await run("SELECT 1 + 1", { ...USER, "Content-Type": type })).rows).toEqual([[2]]);
  }
  expect((await run(Buffer.from("\ufeffSELECT 3"))).rows).toEqual([[3]]);
});

test("a bad request is told what is wrong with it", async () => {
  const refusal = (...args) => post(...args).then(async (response) => `${response.status} ${await response.text()}`);
  expect(await refusal(undefined)).toBe("400 SQL statement is empty");
  expect(await refusal(Buffer.from("SELECT 'é'", "latin1"))).toBe("400 The statement is not UTF-8 text");
  expect(await refusal("SELECT 1", { ...USER, "X-Trino-Session": "a=%zz" })).toMatch(/^400 The Session header/);
  expect((await run("SELECT 1".padEnd(MAX_STATEMENT_LENGTH + 1))).last.error.errorName).toBe("QUERY_TEXT_TOO_LARGE");
});

test("/v1/info says that the server has started", async () => {
  expect(await getJson(`${cluster.url}/v1/info`)).toMatchObject({ coordinator: true, starting: false });
});
