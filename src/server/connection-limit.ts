/** Limits a server's sockets. A new one is always accepted, since it may be a heartbeat or a probe. */
import type { Duplex } from "node:stream";

/** The part of the limit that stays open to idle sockets, however many are busy. */
const RESERVE_SHARE = 0.1;
const MIN_RESERVE = 8;

/**
 * A socket is busy while the server works for it, and idle while it has yet to send a request or to read the
 * response. Past the limit, the one that has been idle longest is closed.
 */
export class ConnectionLimit {
  readonly max: number;
  private readonly reserve: number;
  /** Oldest first. */
  private readonly idle = new Set<Duplex>();
  private readonly busy = new Set<Duplex>();

  constructor(max: number) {
    this.max = max;
    this.reserve = Math.max(MIN_RESERVE, max * RESERVE_SHARE);
  }

  accept(socket: Duplex): void {
    socket.once("close", () => this.exempt(socket));
    this.idle.add(socket);
    for (const oldest of this.idle) {
      if (this.idle.size <= Math.max(this.max - this.busy.size, this.reserve)) break;
      this.idle.delete(oldest);
      oldest.destroy();
    }
  }

  /** False if too many are busy. */
  markBusy(socket: Duplex): boolean {
    if (!this.idle.has(socket)) return true;
    if (this.busy.size >= this.max) return false;
    this.idle.delete(socket);
    this.busy.add(socket);
    return true;
  }

  markIdle(socket: Duplex): void {
    if (this.busy.delete(socket) || this.idle.delete(socket)) this.idle.add(socket);
  }

  /** It is no longer counted, and never closed. */
  exempt(socket: Duplex): void {
    this.idle.delete(socket);
    this.busy.delete(socket);
  }
}
