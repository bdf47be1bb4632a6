/** Rows are hashed into this many slots. Every number up to 16 divides it, so small clusters get equal shares. */
export const SLOT_COUNT = 720_720;

/** The slots from `low` up to but not including `high`. */
export interface SlotRange {
  readonly low: number;
  readonly high: number;
}

export const partitionOfSlot = (slot: number, partitions: number): number =>
  Math.floor((slot * partitions) / SLOT_COUNT);

export function slotsOfPartition(partition: number, partitions: number): SlotRange {
  const edge = (index: number): number => Math.ceil((index * SLOT_COUNT) / partitions);
  return { low: edge(partition), high: edge(partition + 1) };
}
