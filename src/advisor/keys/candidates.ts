/** Measures the keys that are proposed for each table, until it has enough that qualify. */

import { yieldToEventLoop } from "../event-loop.ts";
import type { AdvisorInputs } from "../inputs.ts";
import { type Key, keyOf, keyText } from "../layout.ts";
import { isSkewed } from "../skew.ts";
import type { TableFacts } from "../tables.ts";
import { type KeyUses, usesOf } from "../workload/join-graph.ts";
import { heavyHitters, type KeyMeasurement, measureKey } from "./measurement.ts";
import { nullObjection, type Objection, skewObjection, staticObjections } from "./objections.ts";
import { colocatingKeys, proposeFromData, proposeFromWorkload } from "./proposals.ts";

export interface KeyCandidate {
  readonly key: Key;
  readonly uses: KeyUses;
  readonly objections: readonly Objection[];
  /** A key that is ruled out beforehand is not measured. */
  readonly measurement?: KeyMeasurement;
}

/** For one table, of the keys that the workload uses. */
const MAX_QUALIFIED = 5;
const MAX_MEASURED = 12;
/** Once two keys qualify, a key with less than this share of the first one's benefit is not measured. */
const MIN_BENEFIT_SHARE = 0.02;

export const qualifies = ({ objections }: KeyCandidate): boolean => objections.length === 0;

export const hasObjection = ({ objections }: KeyCandidate, kind: Objection["kind"]): boolean =>
  objections.some((objection) => objection.kind === kind);

/** Measures the key, unless an objection of a kind that `rulesOut` makes that pointless. */
async function evaluateKey(
  table: TableFacts,
  key: Key,
  inputs: AdvisorInputs,
  rulesOut: readonly Objection["kind"][],
): Promise<KeyCandidate> {
  const { host, nodes, dialect, queries } = inputs;
  const uses = usesOf(queries, table.id, key);
  const plain = staticObjections(table, key, uses, dialect);
  if (plain.some(({ kind }) => rulesOut.includes(kind))) return { key, uses, objections: plain };
  const measurement = await measureKey(host, table, key, nodes);
  const skew = isSkewed(measurement.rowsPerNode)
    ? [skewObjection(measurement, await heavyHitters(host, table, measurement))]
    : [];
  return { key, uses, measurement, objections: [...skew, ...plain, ...nullObjection(measurement, dialect)] };
}

/** One table's candidate keys, the most promising first. */
class Shortlist {
  readonly table: TableFacts;
  private readonly inputs: AdvisorInputs;
  private readonly found = new Map<string, KeyCandidate>();

  constructor(table: TableFacts, inputs: AdvisorInputs) {
    this.table = table;
    this.inputs = inputs;
  }

  get candidates(): KeyCandidate[] {
    return [...this.found.values()];
  }

  get qualified(): Key[] {
    return this.candidates.filter(qualifies).map(({ key }) => key);
  }

  async consider(key: Key, rulesOut: readonly Objection["kind"][] = ["illegal", "unwise"]): Promise<void> {
    if (this.found.get(keyText(key))?.measurement) return;
    this.found.set(keyText(key), await evaluateKey(this.table, key, this.inputs, rulesOut));
  }

  async considerWorkloadKeys(): Promise<void> {
    let firstBenefit = 0;
    for (const { key, benefit } of proposeFromWorkload(this.table, this.inputs)) {
      const { qualified, candidates } = this;
      const hasEnough = qualified.length >= (benefit < MIN_BENEFIT_SHARE * firstBenefit ? 2 : MAX_QUALIFIED);
      if (hasEnough || candidates.filter(({ measurement }) => measurement).length >= MAX_MEASURED) break;
      if (qualified.length === 0) firstBenefit = benefit;
      // A key that contains a qualified key colocates nothing more than that one does.
      if (!qualified.some((part) => part.every((name) => key.includes(name)))) await this.consider(key);
    }
    if (this.table.present.kind === "hashed") await this.consider(this.table.present.columns, []);
  }

  /** Adds keys until two qualify, so that there is a runner-up. An unwise key is measured only while none qualifies. */
  async considerDataKeys(): Promise<void> {
    for (const key of proposeFromData(this.table, this.inputs)) {
      const { length } = this.qualified;
      if (length > 1 || (length > 0 && key.length > 1)) break;
      await this.consider(key, length > 0 ? ["illegal", "unwise"] : ["illegal"]);
    }
  }
}

/** The candidates of each table. A multi-column key of one table is also tried on its join partners. */
export async function candidateKeys(
  tables: readonly TableFacts[],
  inputs: AdvisorInputs,
): Promise<Map<string, KeyCandidate[]>> {
  const lists = new Map(tables.map((table) => [table.id, new Shortlist(table, inputs)]));
  for (const [index, list] of [...lists.values()].entries()) {
    await yieldToEventLoop(inputs.host, `measuring keys of table ${index + 1} of ${lists.size}`);
    await list.considerWorkloadKeys();
  }
  const longKeys = [...inputs.facts.values()].flatMap(({ id, present }) =>
    [keyOf(present), ...(lists.get(id)?.qualified ?? [])]
      .filter(({ length }) => length > 1)
      .map((key) => ({ id, key })),
  );
  for (const [index, list] of [...lists.values()].entries()) {
    await yieldToEventLoop(inputs.host, `measuring further keys of table ${index + 1} of ${lists.size}`);
    for (const key of longKeys.flatMap(({ id, key }) => colocatingKeys(list.table, id, key, inputs)))
      await list.consider(key);
    await list.considerDataKeys();
  }
  return new Map([...lists].map(([id, { candidates }]) => [id, candidates]));
}
