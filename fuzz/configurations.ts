import type { Random } from "./random.ts";

/** One way to run a query. */
export interface RunConfiguration {
  readonly workers: number;
  /** A single worker is a node of its own, as in a cluster that has lost the others. */
  readonly isRemote?: boolean;
  readonly properties: Readonly<Record<string, string>>;
  /** Seeds the factors that scale each estimate; without it, estimates are left alone. */
  readonly distortion?: number;
}

export const PLAIN: RunConfiguration = { workers: 1, properties: {} };

export function randomConfiguration(random: Random, workers: number, isSpread = false): RunConfiguration {
  const properties = {
    join_distribution_type: random.pick(["automatic", "automatic", "repartitioned", "replicated"]),
    join_reordering_strategy: random.pick(["automatic", "automatic", "eliminate_cross_joins", "none"]),
    enable_dynamic_filtering: random.pick(["true", "true", "false"]),
    // Lowered, these let tiny tables be sorted by ranges, and be read by many tasks.
    ...((random.chance(0.6) || isSpread) && { min_rows_for_range_exchange: "1" }),
    ...(random.chance(0.4) && { min_rows_per_task: random.pick(["1", "3"]) }),
    ...(random.chance(0.1) && { use_layouts: "false" }),
    ...(random.chance(0.1) && { exchange_compression_codec: "lz4" }),
  };
  const distortion = random.chance(0.6) ? random.between(1, 1_000_000) : undefined;
  return { workers, isRemote: workers === 1 && random.chance(0.3), properties, distortion };
}

/** Mostly upward: tiny tables alone would never be worth a dynamic filter, or too large to broadcast. */
export const distortionFactor = (random: Random): number => 10 ** (random.fraction() * 6 - 2);

export function simplerConfigurations(configuration: RunConfiguration): RunConfiguration[] {
  const { workers, isRemote, properties, distortion } = configuration;
  const without = (name: string): RunConfiguration => ({
    ...configuration,
    properties: Object.fromEntries(Object.entries(properties).filter(([other]) => other !== name)),
  });
  return [
    ...(workers > 1 ? [{ ...configuration, workers: 1 }] : []),
    ...(isRemote ? [{ ...configuration, isRemote: false }] : []),
    ...(distortion === undefined ? [] : [{ ...configuration, distortion: undefined }]),
    ...Object.keys(properties).map(without),
  ];
}
