/**
 * What the records of a JSON file hold, key by key. The kernel gives each distinct structure once, and they are merged
 * here: its own `json_group_structure` keeps every record in memory.
 */

import type { Kernel } from "../../kernel/kernel.ts";
import { quoteText } from "../../kernel/relations.ts";
import { SkeinError } from "../../types/errors.ts";
import { OVER_15_DIGITS, quoteLongFractions } from "./long-numbers.ts";

/** As `json_structure` gives it. `JSON` stands for values of several kinds, and for an empty object. */
type Structure = string | Structure[] | { readonly [key: string]: Structure };

type Kind = "boolean" | "text" | "number" | "array" | "object" | "mixed";

/** All the values at one place in the records. */
export interface JsonValues {
  /** Absent if all are null. */
  kind?: Kind;
  hasFractions?: boolean;
  /** Whether a double would alter one of them. */
  hasLongFractions?: boolean;
  /** The narrowest type that holds all the integers, as a place in `INTEGER_RANGES`; past its end if none does. */
  integerRange: number;
  elements?: JsonValues;
  /** By key in lower case, in the order of their first use. */
  readonly fields: Map<string, JsonField>;
}

export interface JsonField {
  /** As it was first written. */
  readonly key: string;
  readonly values: JsonValues;
  /** The same key in another letter case, in the same object. */
  caseVariant?: string;
}

export interface JsonStructure {
  readonly records: number;
  /** Of a record that is no object. */
  readonly otherKind?: "array" | "scalar";
  readonly fields: ReadonlyMap<string, JsonField>;
  /** Whether a key is empty, or is written in several letter cases. */
  readonly hasIrregularKeys: boolean;
  /** If not, no object has a key twice. */
  readonly mayRepeatKeys: boolean;
  /** Whether a double would alter a fraction anywhere. */
  readonly hasLongFractions: boolean;
  /** If not, no number has over 15 digits. */
  readonly mayExceed15Digits: boolean;
}

const MAX_COLUMNS = 20_000;
/** An object with more keys than this, or nested deeper, stays JSON: such keys are data, not fields. */
const MAX_FIELDS = 200;
const MAX_DEPTH = 32;
/** The first records give the columns their order. Numbering them takes one thread, so the others are not. */
const ORDERED_RECORDS = 16_384;
/** Where keys are data, there are as many structures as records. Past this share of the memory they spill. */
const MEMORY_SHARE = 0.3;

/** Matches the digits of the whole numbers above `limit`. */
function digitsAbove(limit: bigint): string {
  const digits = String(limit);
  const ofSameLength = [...digits].flatMap((digit, place) =>
    digit === "9" ? [] : `${digits.slice(0, place)}[${Number(digit) + 1}-9]\\d{${digits.length - place - 1}}`,
  );
  return `(?:${[...ofSameLength, `\\d{${digits.length + 1},}`].join("|")})`;
}

export const INTEGER_RANGES = [
  { name: "double", beyond: `-?${digitsAbove(2n ** 53n)}` },
  { name: "bigint", beyond: `${digitsAbove(2n ** 63n - 1n)}|-${digitsAbove(2n ** 63n)}` },
  { name: "decimal", beyond: String.raw`-?\d{39,}` },
] as const;

const VALUE_START = String.raw`[:,\[]\s*`;
const EMPTY_OBJECT = String.raw`\{\s*\}`;

const replaceAll = (text: string, pattern: string, replacement: string): string =>
  `regexp_replace(${text}, '${pattern}', '${replacement}', 'g')`;

/**
 * A structure shows neither how large an integer is, nor whether an object is empty. So records that may hold such
 * values are rewritten, and the structures compared. What is replaced within a string changes no structure.
 */
function rewrittenStructuresSql(): string {
  const withShortIntegers = replaceAll("json", String.raw`(${VALUE_START})-?\d{16,}`, String.raw`\11`);
  const simplified = replaceAll(withShortIntegers, EMPTY_OBJECT, "null");
  const marked = INTEGER_RANGES.map(({ beyond }) => {
    const pattern = String.raw`(${VALUE_START})(?:${beyond})(\s*[,}\]])`;
    const structure = `json_structure(${replaceAll("json", pattern, String.raw`\1true\2`)})`;
    return `CASE WHEN regexp_matches(json, '${pattern}') THEN ${structure} END`;
  });
  const isUnusual = String.raw`regexp_matches(json, '${VALUE_START}-?\d{16}|${EMPTY_OBJECT}')`;
  return `CASE WHEN ${isUnusual} THEN json_array(json_structure(${simplified}), ${marked.join(", ")}) END`;
}

const countKeys = (json: string): string => `strlen(${json}) - strlen(replace(${json}, '":', '"'))`;

function structuresSql(records: string): string {
  const mayRepeat = `${countKeys("json")} <> ${countKeys("plain")} OR regexp_matches(json, ${quoteText(String.raw`"\s+:`)})`;
  const mayExceed = `regexp_matches(json, '${OVER_15_DIGITS}')`;
  return `SELECT CAST(json_array(count(*), bool_or(${mayRepeat}), bool_or(${mayExceed}), plain, rewritten, quoted) AS VARCHAR)
    FROM (SELECT *, json_structure(json) AS plain, ${rewrittenStructuresSql()} AS rewritten,
        CASE WHEN strlen(exact) > strlen(json) THEN json_structure(exact) END AS quoted
      FROM (SELECT *, ${quoteLongFractions("json")} AS exact FROM (${records})))
    GROUP BY plain, rewritten, quoted`;
}

type Rewritten = readonly (Structure | null | undefined)[];

/** `quoted` is the structure with its long fractions as strings, if it has any. */
type StructureGroup = [
  count: number,
  mayRepeat: boolean,
  mayExceed: boolean,
  plain: Structure,
  rewritten: Rewritten | null,
  quoted: Structure | null,
];

const noValues = (): JsonValues => ({ integerRange: 0, fields: new Map() });

const isNumber = (structure: unknown): boolean => typeof structure === "string" && /INT$|^DOUBLE$/.test(structure);

function kindOf(structure: Structure, simplified: Rewritten[number]): Kind | undefined {
  if (typeof structure !== "string") return Array.isArray(structure) ? "array" : "object";
  if (structure === "NULL") return undefined;
  if (structure === "BOOLEAN") return "boolean";
  if (structure === "VARCHAR") return "text";
  if (isNumber(structure)) return "number";
  return simplified === "NULL" ? "object" : "mixed";
}

const partsAt = (rewritten: Rewritten, key: string | number): Rewritten =>
  rewritten.map((whole) =>
    typeof whole === "object" ? (whole as Record<string, Structure> | null)?.[key] : undefined,
  );

function makeMixed(values: JsonValues): void {
  values.kind = "mixed";
  values.elements = undefined;
  values.fields.clear();
}

class StructureMerger {
  readonly root = noValues();
  hasIrregularKeys = false;

  addRecord(structure: Structure, rewritten: Rewritten): void {
    this.add(this.root, structure, rewritten, 0);
    if (this.root.fields.size <= MAX_COLUMNS) return;
    throw new SkeinError("CORRUPT_FILE", `its records have more than ${MAX_COLUMNS} different keys`);
  }

  private add(values: JsonValues, structure: Structure, rewritten: Rewritten, depth: number): void {
    const [quoted, simplified, ...marked] = rewritten;
    const kind = kindOf(structure, simplified);
    if (!kind || values.kind === "mixed") return;
    if ((values.kind ?? kind) !== kind || depth > MAX_DEPTH) {
      makeMixed(values);
      return;
    }
    values.kind = kind;
    if (kind === "number") {
      values.hasFractions ||= (simplified ?? structure) === "DOUBLE";
      if (quoted && !isNumber(quoted)) values.hasLongFractions = true;
      const exceeded = marked.findLastIndex((mark) => mark && !isNumber(mark));
      values.integerRange = Math.max(values.integerRange, exceeded + 1);
    } else if (Array.isArray(structure)) {
      values.elements ??= noValues();
      this.add(values.elements, structure[0] ?? "NULL", partsAt(rewritten, 0), depth + 1);
    } else if (typeof structure === "object") {
      this.addFields(values, structure, rewritten, depth);
    }
  }

  private addFields(values: JsonValues, object: Record<string, Structure>, rewritten: Rewritten, depth: number): void {
    const keysByName = new Map<string, string>();
    for (const [key, part] of Object.entries(object)) {
      const name = key.toLowerCase();
      const field = values.fields.get(name) ?? { key, values: noValues() };
      values.fields.set(name, field);
      const earlier = keysByName.get(name);
      if (earlier !== undefined) field.caseVariant = earlier === field.key ? key : earlier;
      keysByName.set(name, key);
      if (depth > 0 && (field.caseVariant || key === "" || values.fields.size > MAX_FIELDS)) {
        makeMixed(values);
        return;
      }
      this.hasIrregularKeys ||= key !== field.key || key === "";
      this.add(field.values, part, partsAt(rewritten, key), depth + 1);
    }
  }
}

/** `objects` is a relation with each record in the column `json`. */
export async function inferJsonStructure(kernel: Kernel, objects: string, signal: AbortSignal): Promise<JsonStructure> {
  const merger = new StructureMerger();
  let mayRepeatKeys = false;
  let hasLongFractions = false;
  let mayExceed15Digits = false;
  let otherKind: JsonStructure["otherKind"];

  async function merge(sql: string): Promise<number> {
    let records = 0;
    for await (const batch of kernel.stream(sql, { signal, memoryBytes: kernel.memoryBytes * MEMORY_SHARE })) {
      for (const text of batch) {
        const [count, mayRepeat, mayExceed, plain, rewritten, quoted]: StructureGroup = JSON.parse(text);
        if (kindOf(plain, rewritten?.[0]) === "object") merger.addRecord(plain, [quoted, ...(rewritten ?? [])]);
        else otherKind = Array.isArray(plain) ? "array" : "scalar";
        mayRepeatKeys ||= mayRepeat;
        mayExceed15Digits ||= mayExceed;
        hasLongFractions ||= quoted !== null;
        records += count;
      }
    }
    return records;
  }

  const first = `SELECT row_number() OVER () AS place, json FROM ${objects} LIMIT ${ORDERED_RECORDS}`;
  let records = await merge(`${structuresSql(first)} ORDER BY min(place)`);
  if (records === ORDERED_RECORDS && !otherKind)
    records = await merge(`${structuresSql(`FROM ${objects}`)} ORDER BY plain`);
  return {
    records,
    otherKind,
    fields: merger.root.fields,
    hasIrregularKeys: merger.hasIrregularKeys,
    mayRepeatKeys,
    hasLongFractions,
    mayExceed15Digits,
  };
}
