/** The hashes that neither the kernel nor Node has, each with a seed of 0. They work on unsigned 64-bit words. */

const wrap = (word: bigint): bigint => BigInt.asUintN(64, word);
const rotate = (word: bigint, bits: number): bigint => wrap(word << BigInt(bits)) | (wrap(word) >> BigInt(64 - bits));
const shiftMix = (word: bigint, bits: bigint): bigint => wrap(word) ^ (wrap(word) >> bits);

/** Up to 8 bytes with the lowest first, which are 0 past the end. */
const wordAt = (bytes: Uint8Array, offset: number, size = 8): bigint =>
  bytes.subarray(offset, offset + size).reduceRight((word, byte) => (word << 8n) | BigInt(byte), 0n);

export function crc32(bytes: Uint8Array): bigint {
  let crc = -1;
  for (const byte of bytes) {
    crc ^= byte;
    for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (0xedb88320 & -(crc & 1));
  }
  return BigInt(~crc >>> 0);
}

const P1 = 0x9e3779b185ebca87n;
const P2 = 0xc2b2ae3d27d4eb4fn;
const P3 = 0x165667b19e3779f9n;
const P4 = 0x85ebca77c2b2ae63n;
const P5 = 0x27d4eb2f165667c5n;

export function xxhash64(bytes: Uint8Array): bigint {
  const round = (lane: bigint, word: bigint): bigint => wrap(rotate(lane + word * P2, 31) * P1);
  const { length } = bytes;
  let offset = 0;
  let hash = P5;
  if (length >= 32) {
    let lanes = [P1 + P2, P2, 0n, -P1];
    for (; offset + 32 <= length; offset += 32)
      lanes = lanes.map((lane, at) => round(lane, wordAt(bytes, offset + 8 * at)));
    hash = [1, 7, 12, 18].reduce((sum, bits, at) => sum + rotate(lanes[at] ?? 0n, bits), 0n);
    for (const lane of lanes) hash = (hash ^ round(0n, lane)) * P1 + P4;
  }
  hash += BigInt(length);
  for (; offset + 8 <= length; offset += 8) hash = rotate(hash ^ round(0n, wordAt(bytes, offset)), 27) * P1 + P4;
  for (; offset + 4 <= length; offset += 4) hash = rotate(hash ^ (wordAt(bytes, offset, 4) * P1), 23) * P2 + P3;
  for (; offset < length; offset++) hash = rotate(hash ^ (wordAt(bytes, offset, 1) * P5), 11) * P1;
  return shiftMix(shiftMix(shiftMix(hash, 33n) * P2, 29n) * P3, 32n);
}

const C1 = 0x87c37b91114253d5n;
const C2 = 0x4cf5ad432745937fn;

/** MurmurHash3 in its 128-bit form for 64-bit machines. */
export function murmur3(bytes: Uint8Array): Uint8Array {
  const finish = (word: bigint): bigint =>
    shiftMix(shiftMix(shiftMix(word, 33n) * 0xff51afd7ed558ccdn, 33n) * 0xc4ceb9fe1a85ec53n, 33n);
  let [a, b] = [0n, 0n];
  for (let offset = 0; offset < bytes.length; offset += 16) {
    const isWhole = offset + 16 <= bytes.length;
    a ^= rotate(wordAt(bytes, offset) * C1, 31) * C2;
    if (isWhole) a = wrap((rotate(a, 27) + b) * 5n + 0x52dce729n);
    b ^= rotate(wordAt(bytes, offset + 8) * C2, 33) * C1;
    if (isWhole) b = wrap((rotate(b, 31) + a) * 5n + 0x38495ab5n);
  }
  const length = BigInt(bytes.length);
  const sum = (a ^ length) + (b ^ length);
  const [first, second] = [finish(sum), finish(sum + (b ^ length))];
  const digest = Buffer.alloc(16);
  digest.writeBigUInt64LE(wrap(first + second));
  digest.writeBigUInt64LE(wrap(first + 2n * second), 8);
  return digest;
}
