import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { afterAll } from "vitest";

export const S3_KEYS = { "s3.aws-access-key": "test-access-key", "s3.aws-secret-key": "test-secret-key" };

/** Far below S3's 1,000, so that every listing has several pages. */
const PAGE_SIZE = 3;

const tag = (name, content) => `<${name}>${content}</${name}>`;
const text = (name, content) => tag(name, `${content}`.replaceAll("&", "&amp;").replaceAll("<", "&lt;"));
const etag = (bytes) => `"${createHash("md5").update(bytes).digest("hex")}"`;

function listing(objects, parameters) {
  const [prefix, delimiter] = [parameters.get("prefix") ?? "", parameters.get("delimiter")];
  const entries = new Map();
  for (const key of [...objects.keys()].filter((name) => name.startsWith(prefix)).sort()) {
    const cut = delimiter ? key.indexOf(delimiter, prefix.length) + 1 : 0;
    const bytes = objects.get(key);
    if (cut > 0) entries.set(key.slice(0, cut), tag("CommonPrefixes", text("Prefix", key.slice(0, cut))));
    else entries.set(key, tag("Contents", text("Key", key) + text("Size", bytes.length) + text("ETag", etag(bytes))));
  }
  const start = Number(parameters.get("continuation-token"));
  const isTruncated = start + PAGE_SIZE < entries.size;
  const page = [...entries.values()].slice(start, start + PAGE_SIZE).join("");
  const next = isTruncated ? text("NextContinuationToken", start + PAGE_SIZE) : "";
  return tag("ListBucketResult", page + text("IsTruncated", isTruncated) + next);
}

/**
 * One bucket on loopback, for what a real server will not do on request: count bytes, and fail. Each of `faults`
 * answers one request: a status, or `cut` to break off a download. test/services has the tests against a real server.
 */
export async function startS3Mock() {
  const mock = { objects: new Map(), faults: [], bytesSent: 0 };
  const server = createServer(async (request, response) => {
    const { pathname, searchParams } = new URL(request.url, "http://localhost");
    const key = decodeURIComponent(pathname.split("/").slice(2).join("/"));
    const [body, fault, object] = [await buffer(request), mock.faults.shift(), mock.objects.get(key)];
    const refuse = (status, code) =>
      response.writeHead(status).end(tag("Error", text("Code", code) + text("Message", request.headers.authorization)));
    if (typeof fault === "number") return refuse(fault, fault === 403 ? "AccessDenied" : "SlowDown");
    if (request.method === "PUT") mock.objects.set(key, body);
    if (request.method === "DELETE") mock.objects.delete(key);
    if (request.method !== "GET") return response.end();
    if (key === "") return response.end(listing(mock.objects, searchParams));
    if (!object) return refuse(404, "NoSuchKey");
    if (request.headers["if-match"] !== etag(object)) return refuse(412, "PreconditionFailed");
    const [first, last] = request.headers.range.match(/\d+/g).map(Number);
    const bytes = object.subarray(first, last + 1);
    mock.bytesSent += bytes.length;
    response.writeHead(206, { "content-length": bytes.length });
    return fault === "cut" ? response.write(bytes.subarray(0, 1), () => response.destroy()) : response.end(bytes);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  afterAll(() => void server.close());
  const properties = {
    ...S3_KEYS,
    "s3.region": "us-east-1",
    "s3.endpoint": `http://127.0.0.1:${server.address().port}`,
  };
  return Object.assign(mock, { properties });
}
