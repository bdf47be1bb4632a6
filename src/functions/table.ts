import { AGGREGATE_FUNCTIONS } from "./aggregate/index.ts";
import { COLLECTION_FUNCTIONS } from "./collection/index.ts";
import { CORE_FUNCTIONS } from "./core/index.ts";
import { DATETIME_FUNCTIONS } from "./datetime/index.ts";
import type { SqlFunction } from "./definition.ts";
import { JSON_FUNCTIONS } from "./json/index.ts";
import { NUMERIC_FUNCTIONS } from "./numeric/index.ts";
import { nameInSignature } from "./signature.ts";
import { TEXT_FUNCTIONS } from "./text/index.ts";

/** Functions by the heading that the manual lists them under. */
export type FunctionFamilies = Readonly<Record<string, readonly SqlFunction[]>>;

/** The function registry, one table of functions and operators: analysis, the kernel, SHOW FUNCTIONS and the manual all read it. */
export const FUNCTION_FAMILIES: FunctionFamilies = {
  ...CORE_FUNCTIONS,
  ...NUMERIC_FUNCTIONS,
  ...TEXT_FUNCTIONS,
  ...DATETIME_FUNCTIONS,
  ...COLLECTION_FUNCTIONS,
  ...JSON_FUNCTIONS,
  ...AGGREGATE_FUNCTIONS,
};

export const namesOf = (definition: SqlFunction): string[] => [
  nameInSignature(definition.signature),
  ...(definition.aliases ?? []),
];

const byName = new Map<string, SqlFunction[]>();
for (const definition of Object.values(FUNCTION_FAMILIES).flat()) {
  for (const name of namesOf(definition)) byName.set(name, [...(byName.get(name) ?? []), definition]);
}

export const overloadsOf = (name: string): readonly SqlFunction[] => byName.get(name) ?? [];

export const publicFunctionNames = (): string[] => [...byName.keys()].filter((name) => !name.startsWith("$")).sort();
