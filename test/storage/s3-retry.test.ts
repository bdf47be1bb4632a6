import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { beforeEach, describe, expect, onTestFinished, test } from "vitest";
import { S3Bucket } from "../../src/storage/s3-bucket.ts";
import { backoffMs } from "../../src/storage/s3-client.ts";
import { s3Settings } from "../../src/storage/s3-settings.ts";
import { startS3Mock } from "../support/s3-mock.ts";
import { temporaryFolder } from "../support/temporary-folder.ts";

const mock = await startS3Mock();
const settings = s3Settings("lake", "s3://bucket", mock.properties);
const CONTENTS = { whole: randomBytes(900), parts: randomBytes(2500) };
/** Lets a multipart upload's creation and its three parts pass. */
const UNTIL_COMPLETION = Array(4).fill(undefined);
let bucket;

beforeEach(() => {
  Object.assign(mock, { objects: new Map(), uploads: new Map(), faults: [], requests: [], region: "us-east-1" });
  bucket = new S3Bucket("lake", { ...settings, partBytes: 1000 });
  onTestFinished(() => bucket.close());
});

describe.each([
  ["whole", [], []],
  ["parts", [undefined], UNTIL_COMPLETION],
])("an upload (%s)", (name, untilBytes, untilLast) => {
  const put = (signal?) => bucket.put("key", join(temporaryFolder(CONTENTS), name), signal, false);
  async function expectArrival() {
    await put();
    expect(mock.objects.get("key")).toEqual(CONTENTS[name]);
    expect([mock.faults, mock.uploads.size]).toEqual([[], 0]);
  }

  test("follows the bucket to its region, once", async () => {
    mock.region = "eu-west-1";
    await expectArrival();
    await bucket.list("", true);
    expect(mock.requests.filter(({ headers }) => headers.authorization.includes("/us-east-1/"))).toHaveLength(1);
  });

  test("is sent again when it is damaged on the way", async () => {
    mock.faults.push(...untilBytes, "flip");
    await expectArrival();
    for (const { method, headers } of mock.requests) expect("content-md5" in headers).toBe(method === "PUT");
  });

  test.each([409, 500, 503, 200, "lost"])("outlasts %s as its last reply", async (fault) => {
    mock.faults.push(...untilLast, fault);
    await expectArrival();
  });

  test("does not take another's object for its own, even with the same bytes", async () => {
    await put();
    mock.faults.push(...untilLast, "lost");
    await expect(put()).rejects.toThrow("exists already");
    expect(mock.uploads.size).toBe(0);
  });

  test("leaves nothing when it is refused", async () => {
    mock.faults.push(...untilBytes, 403);
    await expect(put()).rejects.toThrow("AccessDenied");
    expect([mock.objects.size, mock.uploads.size]).toEqual([0, 0]);
  });

  test("stops retrying when it is cancelled, and leaves nothing", async () => {
    const controller = new AbortController();
    mock.faults.push(...untilLast, 503, () => {
      setImmediate(() => controller.abort(new Error("cancelled")));
      return 503;
    });
    await expect(put(controller.signal)).rejects.toThrow("cancelled");
    expect([mock.objects.size, mock.uploads.size]).toEqual([0, 0]);
  });
});

test("a SlowDown is outlasted, by default for over half a minute", async () => {
  mock.faults.push(503, 503, 503, 503);
  await bucket.list("", true);
  const waits = Array.from({ length: settings.maxRetries }, (_, retry) => backoffMs(retry));
  expect(waits.reduce((sum, wait) => sum + wait)).toBeGreaterThan(38_000);
  expect(new Set(waits).size).toBe(waits.length);
});

test("what the server lacks is not retried", async () => {
  mock.faults.push(501);
  await expect(bucket.delete("key")).rejects.toThrow("NotImplemented (HTTP 501)");
});

test("closing ends the retries", async () => {
  mock.faults.push(() => {
    void bucket.close();
    return 503;
  });
  await expect(bucket.delete("key")).rejects.toThrow("cannot delete");
});
