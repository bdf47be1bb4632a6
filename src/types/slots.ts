/** Rows are hashed into this many slots. Every number up to 16 divides it, so small clusters get equal shares. */
export const SLOT_COUNT = 720_720;

export const partitionOfSlot = (slot: number, partitions: number): number =>
  Math.floor((slot * partitions) / SLOT_COUNT);
