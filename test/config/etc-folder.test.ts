import path from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { readEtcFolder } from "../../src/config/etc-folder.ts";
import { parseProperties } from "../../src/config/properties.ts";
import { temporaryFolder } from "../support/temporary-folder.ts";

const variable = (name) => `\${ENV:${name}}`;
const values = (text, environment = {}) =>
  Object.fromEntries(parseProperties(text, "f", environment).map(({ key, value }) => [key, value]));
const readConfig = (content) => readEtcFolder(temporaryFolder({ "config.properties": content }));

test("reads comments, separators, escapes and continued lines", () => {
  const text = "# one\n! two\n\n  a = 1  \nb:x=y#z\nc=one,\\\n   two\nd=C\\:\\\\data\\\\\ne=\\u00e9\nf=\n";
  expect(values(text)).toEqual({ a: "1", b: "x=y#z", c: "one,two", d: "C:\\data\\", e: "é", f: "" });
});

test("a variable's value arrives as it is, whatever it holds", () => {
  const anyText = fc.oneof(fc.string(), fc.constantFrom(variable("X"), "a\\b", "$&"));
  fc.assert(
    fc.property(anyText, (X) => {
      expect(values(`key=<${variable("X")}>`, { X })).toEqual({ key: `<${X}>` });
    }),
    { seed: 1 },
  );
});

test.each([
  ["a=1\nhunter2", "f:2: Expected key=value"],
  ["a=hunter2\n\na=hunter2", "f:3: a is already set at f:1"],
  ["a=C:\\temp\\hunter2", "f:1: The value of a has a lone backslash. Write it twice"],
  [`a=hunter2${variable("GONE")}`, "f:1: a needs the environment variable GONE, which is not set"],
  ["a=${ENV:hunter2", `f:1: The value of a must name a variable as ${variable("NAME")}`],
])("refuses %j without repeating the value", (text, message) => {
  expect(() => values(text)).toThrow(expect.objectContaining({ message }));
});

test("config.properties gives session defaults and server settings, however it was saved", () => {
  const text = "join-distribution-type=BROADCAST\nhttp-server.http.port=9\nquery.client.timeout=2s\n";
  const expected = {
    port: 9,
    clientTimeoutMs: 2000,
    queue: {},
    sessionDefaults: { join_distribution_type: "BROADCAST" },
    catalogs: [],
  };
  expect(readConfig(text)).toEqual(expected);
  expect(readConfig(`\ufeff${text.replaceAll("\n", "\r\n")}`)).toEqual(expected);
  expect(() => readConfig(Buffer.from(`\ufeff${text}`, "utf16le"))).toThrow(/config.properties: it is not UTF-8/);
});

test("a wrong key or value is named with its file and line", () => {
  expect(() => readConfig("\njoin_distribution=x")).toThrow(
    "config.properties:2: Unknown key 'join_distribution'. Did you mean 'join-distribution-type'?",
  );
  expect(() => readConfig("small-table-coefficient=2")).toThrow(":1: small-table-coefficient must be a number from 0");
  expect(() => readConfig("http-server.http.port=70000")).toThrow("must be a number from 0 to 65535");
  expect(() => readEtcFolder(path.join(temporaryFolder(), "gone"))).toThrow("There is no such folder");
});

test("each properties file under catalog/ is a catalog", () => {
  const { catalogs } = readEtcFolder(
    temporaryFolder({
      "catalog/Lake.properties": "connector.name=files\nfiles.root=/data",
      "catalog/warehouse.properties": "warehouse.location=/tables",
      "catalog/._lake.properties": new Uint8Array([0, 255]),
      "catalog/notes.txt": "not a catalog",
    }),
  );
  expect(catalogs).toMatchObject([
    { name: "lake", connector: { value: "files" }, properties: [{ key: "files.root", value: "/data" }] },
    { name: "warehouse", connector: { value: "warehouse" }, properties: [{ key: "warehouse.location" }] },
  ]);
  expect(() => readEtcFolder(temporaryFolder({ "catalog/x.properties": "a=1" }))).toThrow("connector.name is missing");
});
