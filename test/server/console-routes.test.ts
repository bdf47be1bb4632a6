import fastify from "fastify";
import { expect, test } from "vitest";
import { newSession } from "../../src/config/session.ts";
import { Query } from "../../src/coordinator/query.ts";
import { isWorthProfiling } from "../../src/scheduler/stage-profile.ts";
import { mountMonitoringRoutes } from "../../src/server/console/monitoring-routes.ts";
import { FULL_ACCESS } from "../../src/spi/access.ts";
import { LOOKUP_SOURCE } from "../../src/types/query-records.ts";

const queryOf = (id, user, source = undefined) => new Query(id, `SELECT '${id}'`, newSession({ user, source }));

/** Asks as Ann, who has these rights. */
function serve(records, rights = {}) {
  const app = fastify();
  app.addHook("onRequest", async (request) => {
    request.access = { ...FULL_ACCESS, ...rights };
  });
  const findRecord = (wanted) => records.find(({ id }) => id === wanted);
  mountMonitoringRoutes(app, { observers: [], records: () => records, findRecord } as never);
  return (path) => app.inject({ url: `/ui/api/${path}`, headers: { "x-trino-user": "ann" } });
}

const idsIn = (response) => response.json().queries.map(({ id }) => id);

test.each([
  ["the rule to view it", { mayViewQueryOf: (owner) => owner === "ann" }],
  ["the system table", { privileges: () => [] }],
  ["the system catalog", { seesCatalog: () => false }],
])("another user's query is hidden from a user without %s", async (_, rights) => {
  const get = serve([queryOf("own", "ann"), queryOf("other", "bob")], rights);
  expect((await get("queries")).json()).toMatchObject({ queries: [{ id: "own" }], matches: 1, counts: { queued: 1 } });
  expect(idsIn(await get("queries?search=other"))).toEqual([]);
  expect((await get("queries/other")).statusCode).toBe(403);
  expect((await get("queries/own")).statusCode).toBe(200);
});

test("the nodes take the right to their system table", async () => {
  expect((await serve([], { privileges: () => [] })("nodes")).statusCode).toBe(403);
});

test("the list has pages, puts what is running first, and has only the lookups that are slow", async () => {
  const ended = Array.from({ length: 60 }, (_, n) => ({ ...queryOf(`q${n}`, "ann"), createdAt: n, endedAt: n + 1 }));
  const lookup = (id, endedAt) => ({ ...queryOf(id, "ann", LOOKUP_SOURCE), isLookup: true, createdAt: 100, endedAt });
  const running = { ...queryOf("running", "bob"), createdAt: 0 };
  const get = serve([running, ...ended, lookup("quick", 200), lookup("slow", 9000)]);
  expect(idsIn(await get("queries?page=x&status=y")).slice(0, 3)).toEqual(["running", "slow", "q59"]);
  expect(idsIn(await get("queries?page=9"))).toEqual(Array.from({ length: 12 }, (_, n) => `q${11 - n}`));
});

test("operators are timed only for a query that is watched, long or large", () => {
  const isProfiled = ({ isLarge = false, isWatched = false, startTime = Infinity }) =>
    isWorthProfiling(
      { record: {}, isLarge } as never,
      { records: { isWatched }, context: { environment: { startTime } } } as never,
    );
  expect([{}, { isLarge: true }, { isWatched: true }, { startTime: 0 }].map(isProfiled)).toEqual([
    false,
    true,
    true,
    true,
  ]);
});
