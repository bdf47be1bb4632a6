import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import type * as Sdk from "@aws-sdk/client-s3";
import { present, SkeinError, StorageUnreachable } from "../types/errors.ts";
import type { S3Settings } from "./s3-settings.ts";

export interface S3Object {
  /** Relative to the prefix of the settings. */
  readonly key: string;
  readonly size: number;
  /** The ETag. */
  readonly version: string;
}

export interface S3Listing {
  readonly objects: readonly S3Object[];
  /** Each ends in `/`. */
  readonly folders: readonly string[];
}

interface Connection {
  readonly sdk: typeof Sdk;
  readonly client: Sdk.S3Client;
}

type Failure = Error & { readonly code?: string; readonly $metadata?: { readonly httpStatusCode?: number } };

const ATTEMPTS = 4;
const FIRST_PAUSE_MS = 100;
const CONNECT_TIMEOUT_MS = 3000;
const SILENCE_TIMEOUT_MS = 10_000;
/** Requests wait here and not for a socket, since the wait for a socket counts against the time to connect. */
const MAX_REQUESTS = 32;

function isTransient({ name, code = "", $metadata }: Failure): boolean {
  const status = $metadata?.httpStatusCode ?? 0;
  const isNetwork = /^(ECONNRESET|ECONNREFUSED|EPIPE|ETIMEDOUT|EAI_AGAIN)$/.test(code);
  return status >= 500 || status === 429 || isNetwork || name === "TimeoutError" || name === "RequestTimeout";
}

/** Only codes are passed on: a server's message may quote the request, with its access key. */
function reasonOf({ name, code, $metadata }: Failure, verb: string): string {
  const status = $metadata?.httpStatusCode;
  if (status === 412) return verb === "write" ? "it exists already" : "it changed while the query ran. Run it again";
  if (name === "CredentialsProviderError")
    return "there are no credentials. Set s3.aws-access-key and s3.aws-secret-key";
  return status && status >= 300 ? `${name} (HTTP ${status})` : (code ?? name);
}

async function connect({ endpoint, region, pathStyle, credentials }: S3Settings): Promise<Connection> {
  // The warning is about later releases of the SDK than the one that Skein carries.
  process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= "true";
  const sdk = await import("@aws-sdk/client-s3");
  const client = new sdk.S3Client({
    endpoint,
    credentials,
    region: region ?? process.env.AWS_REGION ?? "us-east-1",
    followRegionRedirects: true,
    forcePathStyle: pathStyle,
    // The SDK would retry neither an upload from a stream nor a download that breaks off.
    maxAttempts: 1,
    // Many compatible servers lack the newer checksums.
    requestChecksumCalculation: "WHEN_REQUIRED",
    responseChecksumValidation: "WHEN_REQUIRED",
    // Without a logger, the SDK prints warnings about failures that are retried here.
    logger: { debug() {}, info() {}, warn() {}, error() {} },
    requestHandler: { connectionTimeout: CONNECT_TIMEOUT_MS, socketTimeout: SILENCE_TIMEOUT_MS },
  });
  return { sdk, client };
}

/** The objects under one prefix of a bucket. The SDK is loaded at the first request. */
export class S3Bucket {
  private readonly settings: S3Settings;
  private readonly catalog: string;
  private connection: Promise<Connection> | undefined;
  private running = 0;
  private readonly waiting: (() => void)[] = [];

  constructor(catalog: string, settings: S3Settings) {
    this.catalog = catalog;
    this.settings = settings;
  }

  /** What lies directly in a folder, or with `isDeep` every object below it. `folder` is empty or ends in `/`. */
  async list(folder: string, isDeep: boolean, signal?: AbortSignal): Promise<S3Listing> {
    const { bucket, prefix } = this.settings;
    const [objects, folders]: [S3Object[], string[]] = [[], []];
    let token: string | undefined;
    do {
      const input = { Bucket: bucket, Prefix: prefix + folder, Delimiter: isDeep ? undefined : "/" };
      const page = await this.request("list", folder, signal, ({ sdk, client }) =>
        client.send(new sdk.ListObjectsV2Command({ ...input, ContinuationToken: token }), { abortSignal: signal }),
      );
      for (const { Key, Size, ETag } of page.Contents ?? []) {
        objects.push({ key: present(Key).slice(prefix.length), size: Size ?? 0, version: ETag ?? "" });
      }
      for (const { Prefix } of page.CommonPrefixes ?? []) folders.push(present(Prefix).slice(prefix.length));
      token = page.IsTruncated ? present(page.NextContinuationToken, "the next page of a listing") : undefined;
    } while (token);
    return { objects, folders };
  }

  /** The bytes from `start` up to but not including `end`. Fails if the object is no longer of that version. */
  get({ key, version }: S3Object, start: number, end: number, signal?: AbortSignal): Promise<Uint8Array> {
    const input = { ...this.address(key), Range: `bytes=${start}-${end - 1}`, IfMatch: version || undefined };
    return this.request("read", key, signal, async ({ sdk, client }) => {
      const { Body } = await client.send(new sdk.GetObjectCommand(input), { abortSignal: signal });
      const bytes = await present(Body).transformToByteArray();
      if (bytes.length === end - start) return bytes;
      throw Object.assign(new Error(), { code: `${bytes.length} bytes came for a range of ${end - start}` });
    });
  }

  /** Uploads a local file in one request, for which S3 allows 5 GB. */
  async put(key: string, localPath: string, signal?: AbortSignal, overwrite = true): Promise<void> {
    const { size } = await stat(localPath);
    const input = { ...this.address(key), ContentLength: size, IfNoneMatch: overwrite ? undefined : "*" };
    await this.request("write", key, signal, ({ sdk, client }) => {
      const Body = createReadStream(localPath);
      const command = new sdk.PutObjectCommand({ ...input, Body });
      return client.send(command, { abortSignal: signal }).finally(() => Body.destroy());
    });
  }

  /** Succeeds if there is no such object. */
  async delete(key: string, signal?: AbortSignal): Promise<void> {
    await this.request("delete", key, signal, ({ sdk, client }) =>
      client.send(new sdk.DeleteObjectCommand(this.address(key)), { abortSignal: signal }),
    );
  }

  async close(): Promise<void> {
    (await this.connection)?.client.destroy();
  }

  private address(key: string): { Bucket: string; Key: string } {
    return { Bucket: this.settings.bucket, Key: this.settings.prefix + key };
  }

  private async request<T>(
    verb: string,
    key: string,
    signal: AbortSignal | undefined,
    send: (connection: Connection) => Promise<T>,
  ): Promise<T> {
    this.connection ??= connect(this.settings);
    const connection = await this.connection;
    for (let attempt = 1; ; attempt++) {
      try {
        return await this.inTurn(() => send(connection));
      } catch (error) {
        signal?.throwIfAborted();
        if (attempt === ATTEMPTS || !isTransient(error as Failure)) {
          const place = `s3://${this.settings.bucket}/${this.settings.prefix}${key}`;
          const reason = reasonOf(error as Failure, verb);
          const Kind = /^(TimeoutError|ETIMEDOUT|EHOSTUNREACH|ENETUNREACH)$/.test(reason)
            ? StorageUnreachable
            : SkeinError;
          throw new Kind("STORAGE_ERROR", `Catalog '${this.catalog}' cannot ${verb} ${place}: ${reason}`);
        }
      }
      await sleep(FIRST_PAUSE_MS * 2 ** attempt * Math.random());
    }
  }

  private async inTurn<T>(work: () => Promise<T>): Promise<T> {
    if (this.running < MAX_REQUESTS) this.running++;
    else await new Promise<void>((resolve) => this.waiting.push(resolve));
    try {
      return await work();
    } finally {
      const next = this.waiting.shift();
      if (next) next();
      else this.running--;
    }
  }
}
