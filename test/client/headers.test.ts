import { validateHeaderValue } from "node:http";
import fc from "fast-check";
import { expect, test } from "vitest";
import { changeHeaders, readCaller, readChanges, sessionHeaders } from "../../src/client/headers.ts";
import { applyChanges, newSession } from "../../src/config/session.ts";

const text = fc.oneof(
  fc.string({ unit: "grapheme", minLength: 1 }),
  fc.string({ unit: fc.constantFrom(..."%2c+ ,=\r\n"), minLength: 1 }),
);
const name = text.map((value) => value.toLowerCase());
const entries = fc.array(fc.tuple(text, text), { maxLength: 3 }).map((pairs) => new Map(pairs));

/** As Node hands them to the other side. */
function transmit(headers) {
  return Object.fromEntries(
    Object.entries(headers).map(([key, value]) => {
      const joined = [value].flat().join(", ");
      validateHeaderValue(key, joined);
      return [key.toLowerCase(), joined];
    }),
  );
}

test("any change reaches the client, and any session comes back", () => {
  fc.assert(
    fc.property(name, name, entries, entries, (catalog, schema, properties, prepared) => {
      const changes = { use: { catalog, schema }, properties, prepared, transaction: { id: "t1" } };
      const session = applyChanges(newSession(), readChanges(transmit(changeHeaders("X-Trino-", changes))));
      expect(session).toEqual(applyChanges(newSession(), changes));
      expect(readCaller(transmit(sessionHeaders(session))).session).toEqual(session);
    }),
    { seed: 1 },
  );
});

test("removals reach the client", () => {
  const session = newSession({ properties: { a: "1" }, prepared: new Map([["p q", "x"]]), transactionId: "t1" });
  const removing = (key) => new Map([[key, undefined]]);
  const changes = { properties: removing("a"), prepared: removing("p q"), transaction: { id: undefined } };
  expect(applyChanges(session, readChanges(transmit(changeHeaders("X-Trino-", changes))))).toEqual(newSession());
});

test("empty headers and the transaction NONE mean nothing", () => {
  const headers = {
    "x-trino-user": "u",
    "x-trino-session": "",
    "x-trino-schema": "",
    "x-trino-transaction-id": "NONE",
  };
  expect(readCaller(headers)).toMatchObject({ session: newSession({ user: "u" }), tracksTransactions: true });
});
