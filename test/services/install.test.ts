import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { startS3Mock } from "../support/s3-mock.ts";
import { launchChromium } from "./servers/browser.ts";

const root = mkdtempSync(path.join(tmpdir(), "skein-install-"));
afterAll(() => rmSync(root, { recursive: true, force: true }));

const s3 = await startS3Mock();
s3.objects.set("t.csv", Buffer.from("n\n7\n"));

const run = async (cwd, program, ...args) => (await promisify(execFile)(program, args, { cwd })).stdout;

/** Each gives what `npm install` takes. */
const sources = {
  async "npm pack"() {
    const [{ filename }] = JSON.parse(await run(".", "npm", "pack", "--json", "--silent", "--pack-destination", root));
    return path.join(root, filename);
  },
  /** A repository of the files as they are now, committed or not. */
  async "a git URL"() {
    const repository = path.join(root, "repository");
    const files = await run(".", "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard");
    for (const file of files.split("\0").filter(existsSync)) cpSync(file, path.join(repository, file));
    const git = (...args) =>
      run(repository, "git", "-c", "user.name=test", "-c", "user.email=test@example.com", ...args);
    await git("init");
    await git("add", ".");
    await git("commit", "--quiet", "--message", "The files under test");
    return `git+${pathToFileURL(repository)}`;
  },
};

describe.each(Object.keys(sources))("installed from %s", (source) => {
  const folder = mkdtempSync(path.join(root, "project-"));
  const node = (...args) => run(folder, process.execPath, ...args);
  beforeAll(async () => {
    writeFileSync(path.join(folder, "package.json"), "{}");
    await run(folder, "npm", "install", "--prefer-offline", "--no-audit", "--no-fund", await sources[source]());
  });

  test("npx skein demo runs", async () => {
    expect(await run(folder, "npx", "--no", "skein", "demo")).toMatch(/repartitioned +\| +\d+.*\n replicated +\| +\d+/);
  });

  test("S3 is read, without a warning and without installing the AWS SDK", async () => {
    const properties = Object.entries({ "connector.name": "files", "files.root": "s3://bucket", ...s3.properties });
    mkdirSync(path.join(folder, "etc/catalog"), { recursive: true });
    writeFileSync(
      path.join(folder, "etc/catalog/lake.properties"),
      properties.map((pair) => pair.join("=")).join("\n"),
    );
    const flags = ["--etc", "etc", "--output-format", "csv", "-e", "SELECT n FROM lake.default.t"];
    const output = await promisify(execFile)("node_modules/.bin/skein", flags, { cwd: folder });
    expect(output).toEqual({ stdout: "n\n7\n", stderr: "" });
    expect(existsSync(path.join(folder, "node_modules/@aws-sdk"))).toBe(false);
  });

  test("a connector's types are found", async () => {
    const code = `import type { ConnectorModule } from "skein-sql/connector";
      export const kindOf = ({ BIGINT }: Parameters<ConnectorModule>[0]): string => BIGINT.kind;
      // @ts-expect-error
      export const incomplete: ConnectorModule = () => ({ properties: [] });`;
    writeFileSync(path.join(folder, "c.mts"), code);
    const flags = ["--noEmit", "--strict", "--skipLibCheck", "--module", "nodenext", "c.mts"];
    expect(await run(folder, path.resolve("node_modules/.bin/tsc"), ...flags)).toBe("");
  });

  test("the console runs a query", async () => {
    const server = spawn("npx", ["--no", "skein", "server", "--port", "0", "--end-with-stdin"], { cwd: folder });
    const browser = await launchChromium();
    onTestFinished(async () => {
      server.stdin.end();
      await Promise.all([browser.close(), once(server, "close")]);
    });
    const [banner] = await once(server.stdout, "data");
    const page = await browser.newPage();
    await page.goto(/http:\S+/.exec(banner)[0]);
    await page.getByRole("button", { name: "Run", exact: true }).click();
    await page.getByRole("gridcell", { name: "GERMANY" }).waitFor();
  });

  test("the library's examples print what their comments say", async () => {
    const examples = [...readFileSync("docs/library.md", "utf8").matchAll(/```js\n(.*?)```/gs)];
    expect(examples).not.toHaveLength(0);
    for (const [, code] of examples) {
      expect((await node("--input-type=module", "-e", code)).trim()).toBe(/console\.log.*\/\/ (.*)/.exec(code)[1]);
    }
  });

  test("the library can be required", async () => {
    const code = `require("skein-sql").open({ workers: 2 }).then((db) => db.query("SELECT count(*) AS n FROM tpch.tiny.orders")).then(({ rows }) => console.log(rows))`;
    expect(await node("-e", code)).toBe("[ { n: 15000n } ]\n");
  });

  test("its types are found, from both kinds of module", async () => {
    const code = `import { open, SkeinError } from "skein-sql";
      export const count = async (): Promise<bigint> => (await (await open()).query<{ n: bigint }>("")).rows[0].n;
      export const nameOf = (error: unknown): string => (error instanceof SkeinError ? error.errorName : "");
      // @ts-expect-error
      open({ workers: "two" });`;
    for (const file of ["a.mts", "b.cts"]) writeFileSync(path.join(folder, file), code);
    const tsc = path.resolve("node_modules/.bin/tsc");
    expect(await run(folder, tsc, "--noEmit", "--strict", "--module", "nodenext", "a.mts", "b.cts")).toBe("");
  });
});
