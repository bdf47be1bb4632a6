/** Seeded choices (Marsaglia's xorshift, with each seed scrambled first). */
export class Random {
  private state = 0x9e3779b9;

  constructor(...seeds: readonly number[]) {
    for (const seed of seeds) {
      const mixed = Math.imul(this.state ^ seed, 0x85ebca6b);
      this.state = Math.imul(mixed ^ (mixed >>> 15), 0xc2b2ae35) || 1;
      this.fraction();
    }
  }

  fraction(): number {
    this.state ^= this.state << 13;
    this.state ^= this.state >>> 17;
    this.state ^= this.state << 5;
    return (this.state >>> 0) / 2 ** 32;
  }

  /** Both ends are included. */
  between(low: number, high: number): number {
    return low + Math.floor(this.fraction() * (high - low + 1));
  }

  chance(probability: number): boolean {
    return this.fraction() < probability;
  }

  pick<T>(items: readonly T[]): T {
    const item = items[this.between(0, items.length - 1)];
    if (item === undefined) throw new Error("There is nothing to pick from");
    return item;
  }

  shuffle<T>(items: readonly T[]): T[] {
    const keyed = items.map((item) => ({ item, key: this.fraction() }));
    return keyed.sort((a, b) => a.key - b.key).map(({ item }) => item);
  }

  times<T>(low: number, high: number, make: (index: number) => T): T[] {
    return Array.from({ length: this.between(low, high) }, (_, index) => make(index));
  }

  /** Runs one of the makers, each as likely as its weight. */
  pickWeighted<T>(...options: readonly (readonly [weight: number, make: () => T])[]): T {
    let rest = this.fraction() * options.reduce((sum, [weight]) => sum + weight, 0);
    for (const [weight, make] of options) {
      rest -= weight;
      if (rest < 0) return make();
    }
    throw new Error("No option has any weight");
  }
}
