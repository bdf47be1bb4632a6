import { randomBytes } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { inspect } from "node:util";
import { afterAll, describe, expect, test } from "vitest";
import { ObjectCache } from "../../src/storage/object-cache.ts";
import { S3Bucket } from "../../src/storage/s3-bucket.ts";
import { s3Settings } from "../../src/storage/s3-settings.ts";
import { eventually } from "../support/eventually.ts";
import { S3_KEYS, startS3Mock } from "../support/s3-mock.ts";
import { temporaryFolder } from "../support/temporary-folder.ts";

const mock = await startS3Mock();
const bucket = new S3Bucket(
  "lake",
  s3Settings("lake", "s3://bucket/top/", { ...mock.properties, "s3.max-error-retries": "3" }),
);
afterAll(() => bucket.close());

async function stored(key, bytes) {
  mock.objects.set(`top/${key}`, bytes);
  return (await bucket.list(key, true)).objects[0];
}

describe("a bucket", () => {
  test("lists every page", async () => {
    const keys = [..."abcdefg"].map((name) => `paged/${name}`);
    for (const key of [...keys, "paged/h/i"]) mock.objects.set(`top/${key}`, Buffer.from("x"));
    mock.faults.push(undefined, "cut", 503);
    const { objects, folders } = await bucket.list("paged/", false);
    expect([objects.map(({ key }) => key), folders]).toEqual([keys, ["paged/h/"]]);
  });

  test("tries again when the server is busy or breaks off, but not for ever", async () => {
    mock.faults.push(503);
    await bucket.put("retried", join(temporaryFolder({ file: "content" }), "file"));
    const [object] = (await bucket.list("retried", true)).objects;
    mock.faults.push(500, "cut");
    expect(Buffer.from(await bucket.get(object, 1, 4)).toString()).toBe("ont");
    mock.faults.push(503, 503, 503, 503);
    await expect(bucket.delete("retried")).rejects.toThrow(
      "cannot delete s3://bucket/top/retried: SlowDown (HTTP 503)",
    );
  });

  test("does not mix two versions of an object", async () => {
    const object = await stored("changing", Buffer.from("old"));
    await stored("changing", Buffer.from("new"));
    await expect(bucket.get(object, 0, 3)).rejects.toThrow("changed while the query ran");
  });

  test("names the catalog in an error, and no key", async () => {
    mock.faults.push(403);
    const error = await bucket.list("", false).catch((thrown) => thrown);
    expect(error.message).toBe("Catalog 'lake' cannot list s3://bucket/top/: AccessDenied (HTTP 403)");
    for (const key of Object.values(S3_KEYS)) expect(inspect(error)).not.toContain(key);
  });

  test.each([
    ["s3://key:hunter2@bucket/x", {}, "s3://bucket/prefix"],
    ["s3://b", { "s3.endpoint": "hunter2" }, "s3.endpoint must be"],
    ["s3://b", { "s3.aws-secret-key": "hunter2" }, "go together"],
    ["s3://b", { "s3.max-error-retries": "hunter2" }, "whole number"],
    ["s3://b", { "s3.streaming.part-size": "1MB" }, "from 5MB"],
    ["s3://b", { "s3.cache-size": "hunter2" }, "must be a size"],
  ])("refuses %s with %j, without repeating it", (location, properties, message) => {
    expect(() => s3Settings("lake", location, properties)).toThrow(new RegExp(`^(?!.*hunter2).*${message}`));
  });
});

describe("the cache", () => {
  const SIZE = 2 ** 20;

  test("fetches what is asked for, once", async () => {
    const bytes = randomBytes(SIZE);
    const object = await stored("parts", bytes);
    const cache = new ObjectCache(bucket, temporaryFolder(), SIZE);
    const { signal } = new AbortController();
    mock.bytesSent = 0;
    const path = await cache.fetch(object, signal, [[500_000, 500_100]]);
    expect(readFileSync(path).subarray(500_000, 500_100)).toEqual(bytes.subarray(500_000, 500_100));
    expect(mock.bytesSent).toBeLessThan(SIZE / 10);
    await Promise.all([cache.fetch(object, signal), cache.fetch(object, signal)]);
    expect([readFileSync(path).equals(bytes), mock.bytesSent]).toEqual([true, SIZE]);
  });

  test("a cancelled reader does not wait for another's download", async () => {
    const object = await stored("awaited", randomBytes(100));
    const cache = new ObjectCache(bucket, temporaryFolder(), SIZE);
    mock.faults.push(503, 503);
    let hasEnded = false;
    const first = cache.fetch(object, new AbortController().signal).then(() => (hasEnded = true));
    await expect(cache.fetch(object, AbortSignal.timeout(1))).rejects.toThrow("timeout");
    expect(hasEnded).toBe(false);
    await first;
  });

  test("drops the copies least recently used, but none that is in use", async () => {
    const cache = new ObjectCache(bucket, temporaryFolder(), 2 * SIZE);
    const users = [..."abcd"].map(() => new AbortController());
    const paths = [];
    for (const [index, { signal }] of users.entries()) {
      paths.push(await cache.fetch(await stored(`whole${index}`, randomBytes(SIZE)), signal));
    }
    expect(paths.map(existsSync)).toEqual([true, true, true, true]);
    for (const user of users.slice(1)) user.abort();
    await eventually(() => expect(paths.map(existsSync)).toEqual([true, false, false, true]));
  });
});
