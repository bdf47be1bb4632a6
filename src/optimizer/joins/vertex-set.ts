/** One bit for each vertex of a join graph. */
export type VertexSet = bigint;

export const singleton = (position: number): VertexSet => 1n << BigInt(position);

export const contains = (set: VertexSet, part: VertexSet): boolean => (set & part) === part;

export const isOneVertex = (set: VertexSet): boolean => set !== 0n && (set & (set - 1n)) === 0n;

export const positionOf = (vertex: VertexSet): number => vertex.toString(2).length - 1;
