/** The protocol's framing: a type, a length, and fields. */

import { isUtf8 } from "node:buffer";
import type { Socket } from "node:net";
import type { Duplex } from "node:stream";
import { type SecureContext, TLSSocket } from "node:tls";
import { formatBytes } from "../../config/units.ts";
import { PostgresError, protocolViolation } from "./errors.ts";

/** Room for the longest statement. */
const MAX_MESSAGE_BYTES = 64 * 2 ** 20;
/** As in PostgreSQL. An HTTP request, which a web page could aim at this port, reads as a far longer one. */
export const MAX_STARTUP_BYTES = 10_000;
const READ_AHEAD_BYTES = 2 ** 20;
const WRITE_BEHIND_BYTES = 2 ** 16;

export function decodeUtf8(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  throw new PostgresError("22021", "The text is not valid UTF-8");
}

/** Reads the fields of one message, in order. */
export class FieldReader {
  private rest: Buffer;

  constructor(body: Buffer) {
    this.rest = body;
  }

  get remaining(): number {
    return this.rest.length;
  }

  bytes(count = this.remaining): Buffer {
    if (count < 0 || count > this.remaining) throw protocolViolation("The message is shorter than its fields");
    const taken = this.rest.subarray(0, count);
    this.rest = this.rest.subarray(count);
    return taken;
  }

  int16(): number {
    return this.bytes(2).readInt16BE();
  }

  int32(): number {
    return this.bytes(4).readInt32BE();
  }

  text(): string {
    const text = decodeUtf8(this.bytes(this.rest.indexOf(0)));
    this.bytes(1);
    return text;
  }

  /** Bytes after their length, or NULL. */
  value(): Buffer | null {
    const length = this.int32();
    return length === -1 ? null : this.bytes(length);
  }

  list<T>(item: () => T): T[] {
    return Array.from({ length: this.bytes(2).readUInt16BE() }, item);
  }
}

export interface Message {
  readonly type: string;
  readonly fields: FieldReader;
}

/** Nothing more can be read or written on this connection. */
export class ConnectionEnded extends Error {
  /** What to tell the client, if it is still there. */
  readonly reason: PostgresError | undefined;

  constructor(reason?: PostgresError) {
    super(reason?.message ?? "The connection has ended");
    this.reason = reason;
  }
}

/** What to do once the client has neither read nor written for this long. */
export interface IdleTimeout {
  readonly milliseconds: number;
  onTimeout(): void;
}

/** A client's socket as messages. Replies are buffered until there are many, or until a read must wait. */
export class MessageStream {
  socket: Duplex;
  idleTimeout: IdleTimeout | undefined;
  /** Called when the client has sent or read something. */
  onActivity = (): void => {};
  private incoming: Buffer[] = [];
  private incomingBytes = 0;
  private outgoing: Buffer[] = [];
  private outgoingBytes = 0;
  private wake = (): void => {};

  constructor(socket: Duplex) {
    this.socket = socket;
    this.watch(socket);
  }

  get isEncrypted(): boolean {
    return this.socket instanceof TLSSocket;
  }

  /** Agrees to the client's request for TLS. */
  encrypt(secureContext: SecureContext): void {
    // A man in the middle could have injected these bytes, and they would be taken for encrypted ones.
    if (this.incomingBytes > 0) throw protocolViolation("Unencrypted data came after the request for TLS");
    this.socket.write("S");
    this.socket = new TLSSocket(this.socket as Socket, { isServer: true, secureContext });
    this.watch(this.socket);
  }

  private watch(socket: Duplex): void {
    socket.on("data", (chunk: Buffer) => {
      this.incoming.push(chunk);
      this.incomingBytes += chunk.length;
      if (this.incomingBytes > READ_AHEAD_BYTES) socket.pause();
    });
    for (const event of ["data", "drain"]) socket.on(event, () => this.onActivity());
    // An error is followed by "close".
    for (const event of ["data", "drain", "close", "error"]) socket.on(event, () => this.wake());
  }

  /** The first message has no type. */
  async readStartup(): Promise<FieldReader> {
    return this.readBody(MAX_STARTUP_BYTES);
  }

  async read(limit = MAX_MESSAGE_BYTES): Promise<Message> {
    const type = (await this.take(1)).toString("latin1");
    return { type, fields: await this.readBody(limit) };
  }

  async nextType(): Promise<string> {
    return (await this.peek(1)).toString("latin1", 0, 1);
  }

  send(bytes: Buffer): void {
    this.outgoing.push(bytes);
    this.outgoingBytes += bytes.length;
  }

  /** Resolves when the client has room for more. */
  async waitForDrain(): Promise<void> {
    if (this.outgoingBytes > WRITE_BEHIND_BYTES) this.flush();
    while (this.socket.writableNeedDrain) await this.waitForSocket();
    if (this.socket.destroyed) throw new ConnectionEnded();
  }

  flush(): void {
    this.socket.cork();
    for (const bytes of this.outgoing) this.socket.write(bytes);
    this.socket.uncork();
    this.outgoing = [];
    this.outgoingBytes = 0;
  }

  end(): void {
    this.flush();
    this.socket.end(() => this.socket.destroy());
  }

  private async readBody(limit: number): Promise<FieldReader> {
    const length = (await this.take(4)).readUInt32BE();
    if (length >= 4 && length <= limit) return new FieldReader(await this.take(length - 4));
    throw new ConnectionEnded(protocolViolation(`A message of ${length} bytes is not within ${formatBytes(limit)}`));
  }

  private async take(count: number): Promise<Buffer> {
    const head = await this.peek(count);
    this.incoming[0] = head.subarray(count);
    this.incomingBytes -= count;
    return head.subarray(0, count);
  }

  /** The first buffer, once it has at least this many bytes. */
  private async peek(count: number): Promise<Buffer> {
    while (this.incomingBytes < count) {
      this.flush();
      this.socket.resume();
      await this.waitForSocket();
    }
    const [first] = this.incoming;
    const head = first && first.length >= count ? first : Buffer.concat(this.incoming.splice(0));
    this.incoming[0] = head;
    return head;
  }

  private waitForSocket(): Promise<void> {
    if (this.socket.destroyed) throw new ConnectionEnded();
    const timer = this.idleTimeout && setTimeout(this.idleTimeout.onTimeout, this.idleTimeout.milliseconds);
    return new Promise((resolve) => {
      this.wake = () => {
        clearTimeout(timer);
        resolve();
      };
    });
  }
}
