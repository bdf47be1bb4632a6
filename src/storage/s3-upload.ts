import { createHash, randomUUID } from "node:crypto";
import { createReadStream, type ReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import type { CompletedPart } from "@aws-sdk/client-s3";
import { reportFailure } from "../config/background-failures.ts";
import { pMapAndDrain } from "../config/drain.ts";
import { present } from "../types/errors.ts";
import { type RetryingS3Client, type S3Connection, type S3Failure, type S3Request, statusOf } from "./s3-client.ts";

export interface UploadOptions {
  readonly request: S3Request;
  readonly address: { readonly Bucket: string; readonly Key: string };
  readonly localPath: string;
  readonly overwrite: boolean;
  readonly partBytes: number;
}

/** Some bytes of the file, and their MD5. */
interface Part {
  readonly start: number;
  readonly bytes: number;
  readonly md5: Buffer;
}

type Payload = { Body: ReadStream; ContentLength: number; ContentMD5: string };

/** S3's limit. */
const MAX_PARTS = 10_000;
const PARTS_AT_A_TIME = 4;
/** A cancelled statement waits for this. */
const ABORT_TIMEOUT_MS = 2000;
/** The object's metadata names the upload that made it. */
const TOKEN_KEY = "skein-upload";

/** One local file on its way to S3: in one request, or in parts if it is larger than one. */
export class S3Upload {
  private readonly s3: RetryingS3Client;
  private readonly options: UploadOptions;
  private readonly token = randomUUID();

  constructor(s3: RetryingS3Client, options: UploadOptions) {
    this.s3 = s3;
    this.options = options;
  }

  async run(): Promise<void> {
    const { localPath, partBytes, request } = this.options;
    const { size } = await stat(localPath);
    if (size <= partBytes) return this.putWhole(await this.partOf(0, size));
    for (let retry = 0; ; retry++) {
      const conflict = await this.putParts(size);
      if (!conflict) return;
      if (!(await this.s3.backOff(retry, request.signal))) throw this.s3.errorOf(request, conflict);
    }
  }

  private get condition(): { IfNoneMatch?: string } {
    return this.options.overwrite ? {} : { IfNoneMatch: "*" };
  }

  private putWhole(whole: Part): Promise<void> {
    const { request, address } = this.options;
    const input = { ...address, ...this.condition, Metadata: { [TOKEN_KEY]: this.token } };
    return this.s3.request(request, async (connection, isRetry) => {
      const { sdk, client } = connection;
      try {
        await this.withPayload(whole, (payload) =>
          client.send(new sdk.PutObjectCommand({ ...input, ...payload }), { abortSignal: request.signal }),
        );
      } catch (error) {
        if (!(isRetry && statusOf(error) === 412 && (await this.hasArrived(connection, whole)))) throw error;
      }
    });
  }

  /** Resolves with a conflict at completion, after which S3 wants a new multipart upload and every part again. */
  private async putParts(size: number): Promise<S3Failure | undefined> {
    const { request, address } = this.options;
    const input = { ...address, Metadata: { [TOKEN_KEY]: this.token } };
    const created = await this.s3.request(request, ({ sdk, client }) =>
      client.send(new sdk.CreateMultipartUploadCommand(input), { abortSignal: request.signal }),
    );
    const uploadId = present(created.UploadId, "the id of a multipart upload");
    const partBytes = Math.max(this.options.partBytes, Math.ceil(size / MAX_PARTS));
    const starts = Array.from({ length: Math.ceil(size / partBytes) }, (_, index) => index * partBytes);
    let isComplete = false;
    try {
      const parts = await pMapAndDrain(
        starts,
        async (start, index) =>
          this.putPart(uploadId, index + 1, await this.partOf(start, Math.min(partBytes, size - start))),
        { concurrency: PARTS_AT_A_TIME },
      );
      const conflict = await this.complete(uploadId, parts);
      isComplete = !conflict;
      return conflict;
    } finally {
      if (!isComplete) await this.abort(uploadId);
    }
  }

  private async putPart(UploadId: string, PartNumber: number, part: Part): Promise<CompletedPart> {
    const { request, address } = this.options;
    const input = { ...address, UploadId, PartNumber };
    const { ETag } = await this.s3.request(request, ({ sdk, client }) =>
      this.withPayload(part, (payload) =>
        client.send(new sdk.UploadPartCommand({ ...input, ...payload }), { abortSignal: request.signal }),
      ),
    );
    return { PartNumber, ETag };
  }

  private complete(UploadId: string, Parts: CompletedPart[]): Promise<S3Failure | undefined> {
    const { request, address } = this.options;
    const input = { ...address, ...this.condition, UploadId, MultipartUpload: { Parts } };
    return this.s3.request(request, async (connection, isRetry) => {
      const { sdk, client } = connection;
      try {
        await client.send(new sdk.CompleteMultipartUploadCommand(input), { abortSignal: request.signal });
      } catch (error) {
        if (statusOf(error) === 409) return error as S3Failure;
        const mayBeComplete = isRetry && (statusOf(error) === 412 || statusOf(error) === 404);
        if (!(mayBeComplete && (await this.hasArrived(connection)))) throw error;
      }
      return undefined;
    });
  }

  /** The parts of an unfinished upload are in no listing, but are kept and billed. */
  private async abort(UploadId: string): Promise<void> {
    const { request, address } = this.options;
    const signal = AbortSignal.timeout(ABORT_TIMEOUT_MS);
    await this.s3
      .request({ ...request, signal }, ({ sdk, client }) =>
        client.send(new sdk.AbortMultipartUploadCommand({ ...address, UploadId }), { abortSignal: signal }),
      )
      .catch(reportFailure("aborting a multipart upload", { key: address.Key }));
  }

  /**
   * Whether the object is the work of an earlier attempt, whose reply was lost. One that names no upload counts if it
   * has the very bytes that were sent.
   */
  private async hasArrived({ sdk, client }: S3Connection, whole?: Part): Promise<boolean> {
    const { request, address } = this.options;
    try {
      const { Metadata, ETag } = await client.send(new sdk.HeadObjectCommand(address), { abortSignal: request.signal });
      const token = Metadata?.[TOKEN_KEY];
      return token ? token === this.token : whole !== undefined && ETag === `"${whole.md5.toString("hex")}"`;
    } catch (error) {
      if (statusOf(error) === 404) return false;
      throw error;
    }
  }

  private async partOf(start: number, bytes: number): Promise<Part> {
    const hash = createHash("md5");
    for await (const chunk of this.read(start, bytes)) hash.update(chunk);
    return { start, bytes, md5: hash.digest() };
  }

  private async withPayload<T>({ start, bytes, md5 }: Part, send: (payload: Payload) => Promise<T>): Promise<T> {
    const Body = this.read(start, bytes);
    // The SDK does not listen for the errors of a body.
    const unreadable = new Promise<never>((_, reject) => Body.on("error", reject));
    try {
      return await Promise.race([send({ Body, ContentLength: bytes, ContentMD5: md5.toString("base64") }), unreadable]);
    } finally {
      Body.destroy();
    }
  }

  private read(start: number, bytes: number): ReadStream {
    return createReadStream(this.options.localPath, { start, end: Math.max(start, start + bytes - 1) });
  }
}
