/**
 * The 64-bit xxHash with a seed of 0. V8 computes with machine words where a BigInt comes from a typed array and is cut
 * to 64 bits on its way into one, so no BigInt is kept in a variable from step to step.
 */

const P1 = 0x9e3779b185ebca87n;
const P2 = 0xc2b2ae3d27d4eb4fn;
const P3 = 0x165667b19e3779f9n;
const P4 = 0x85ebca77c2b2ae63n;
const P5 = 0x27d4eb2f165667c5n;

const STRIPE_BYTES = 32;

/** The four lanes of a long input start at these values, and are rotated by these bits at its end. */
const LANE_STARTS = BigUint64Array.of(P1 + P2, P2, 0n, -P1);
const LANE_ROTATIONS = [1, 7, 12, 18];
const LANES = 4;

// The places of the other words, after the lanes.
const HASH = 4;
const INPUT = 5;

// Reused from call to call.
const words = new BigUint64Array(6);
const signed = new BigInt64Array(words.buffer);
const halves = new Int32Array(words.buffer);

const word = (place: number): bigint => words[place] as bigint;
const low = (place: number): number => halves[2 * place] as number;
const high = (place: number): number => halves[2 * place + 1] as number;

function setHalves(place: number, upper: number, lower: number): void {
  halves[2 * place] = lower;
  halves[2 * place + 1] = upper;
}

/** To the left, by 1 to 31 bits. */
function rotate(place: number, bits: number): void {
  const upper = high(place);
  const lower = low(place);
  setHalves(place, (upper << bits) | (lower >>> (32 - bits)), (lower << bits) | (upper >>> (32 - bits)));
}

const halfAt = (bytes: Uint8Array, at: number): number =>
  (bytes[at] ?? 0) | ((bytes[at + 1] ?? 0) << 8) | ((bytes[at + 2] ?? 0) << 16) | ((bytes[at + 3] ?? 0) << 24);

function readWord(bytes: Uint8Array, at: number): void {
  setHalves(INPUT, halfAt(bytes, at + 4), halfAt(bytes, at));
}

/** Changes the word at `place` too. */
function mixIntoHash(place: number): void {
  words[place] = BigInt.asUintN(64, word(place) * P2);
  rotate(place, 31);
  words[HASH] = BigInt.asUintN(64, word(HASH) ^ (word(place) * P1));
}

function hashStripes(bytes: Uint8Array, end: number): void {
  for (let lane = 0; lane < LANES; lane++) {
    words[lane] = LANE_STARTS[lane] as bigint;
    for (let at = 8 * lane; at < end; at += STRIPE_BYTES) {
      readWord(bytes, at);
      words[lane] = BigInt.asUintN(64, word(lane) + word(INPUT) * P2);
      rotate(lane, 31);
      words[lane] = BigInt.asUintN(64, word(lane) * P1);
    }
    setHalves(INPUT, high(lane), low(lane));
    rotate(INPUT, LANE_ROTATIONS[lane] as number);
    words[HASH] = BigInt.asUintN(64, word(HASH) + word(INPUT));
  }
}

function mergeLanes(): void {
  for (let lane = 0; lane < LANES; lane++) {
    mixIntoHash(lane);
    words[HASH] = BigInt.asUintN(64, word(HASH) * P1 + P4);
  }
}

function hashRest(bytes: Uint8Array, start: number): void {
  let at = start;
  for (; at + 8 <= bytes.length; at += 8) {
    readWord(bytes, at);
    mixIntoHash(INPUT);
    rotate(HASH, 27);
    words[HASH] = BigInt.asUintN(64, word(HASH) * P1 + P4);
  }
  for (; at + 4 <= bytes.length; at += 4) {
    setHalves(INPUT, 0, halfAt(bytes, at));
    words[HASH] = BigInt.asUintN(64, word(HASH) ^ (word(INPUT) * P1));
    rotate(HASH, 23);
    words[HASH] = BigInt.asUintN(64, word(HASH) * P2 + P3);
  }
  for (; at < bytes.length; at++) {
    setHalves(INPUT, 0, bytes[at] ?? 0);
    words[HASH] = BigInt.asUintN(64, word(HASH) ^ (word(INPUT) * P5));
    rotate(HASH, 11);
    words[HASH] = BigInt.asUintN(64, word(HASH) * P1);
  }
}

function avalanche(): void {
  setHalves(INPUT, 0, high(HASH) >>> 1);
  words[HASH] = BigInt.asUintN(64, (word(HASH) ^ word(INPUT)) * P2);
  setHalves(INPUT, high(HASH) >>> 29, (high(HASH) << 3) | (low(HASH) >>> 29));
  words[HASH] = BigInt.asUintN(64, (word(HASH) ^ word(INPUT)) * P3);
  setHalves(HASH, high(HASH), low(HASH) ^ high(HASH));
}

/** As a signed number. */
export function xxhash64(bytes: Uint8Array): bigint {
  const { length } = bytes;
  const striped = length - (length % STRIPE_BYTES);
  if (striped > 0) {
    setHalves(HASH, 0, 0);
    hashStripes(bytes, striped);
    mergeLanes();
  } else words[HASH] = P5;
  setHalves(INPUT, 0, length);
  words[HASH] = BigInt.asUintN(64, word(HASH) + word(INPUT));
  hashRest(bytes, striped);
  avalanche();
  return signed[HASH] as bigint;
}
