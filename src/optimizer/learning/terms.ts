/** Expressions by what they compute from the tables' fields, whatever the plan calls its columns. */

import { type Call, type ColumnId, type Expression, memoize } from "../../plan/expression.ts";
import { definitionOf, fingerprint } from "../../plan/expression-traits.ts";
import { formatType } from "../../types/sql-type.ts";
import { withoutPrefilter } from "../prefilter-json.ts";
import { combine, type Hash, hashBag, hashList, hashTagged, hashText } from "./hashes.ts";

export interface Term {
  readonly hash: Hash;
  /** The ids of the relations that it reads, which tell the two sides of a self join apart. */
  readonly relations: readonly number[];
}

/** Undefined for a column whose values cannot be named, such as a volatile one. */
export type ColumnTerms = (id: ColumnId) => Term | undefined;

export const closedTerm = (hash: Hash): Term => ({ hash, relations: [] });

export const areKnown = <T>(parts: readonly (T | undefined)[]): parts is readonly T[] => !parts.includes(undefined);

export const hashesOf = (terms: readonly Term[]): Hash[] => terms.map(({ hash }) => hash);

export const termOver = (hash: Hash, parts: readonly Term[]): Term => ({
  hash,
  relations: [...new Set(parts.flatMap(({ relations }) => relations))],
});

/** A list of constants may be very long, so they are hashed once. `narrowDecimals` must not change a hash. */
const shapeOf = memoize(({ name, args, type }: Call) => ({
  hash: hashList([
    hashText(name === "$short_product" ? "$multiply" : name.endsWith("cast") ? name + formatType(type) : name),
    ...args.map((each) => (each.kind === "constant" ? hashText(fingerprint(each)) : 0)),
  ]),
  operands: args.filter(({ kind }) => kind !== "constant"),
}));

function withoutWidening(value: Expression): Expression {
  const [inner] = value.kind === "call" && value.name === "$cast" ? value.args : [];
  const keepsValue =
    inner?.type.kind === "decimal" && value.type.kind === "decimal" && inner.type.scale === value.type.scale;
  return keepsValue ? withoutWidening(inner) : value;
}

export function termOf(expression: Expression, columns: ColumnTerms): Term | undefined {
  const value = withoutWidening(withoutPrefilter(expression));
  switch (value.kind) {
    case "column":
      return columns(value.id);
    case "constant":
      return closedTerm(hashText(fingerprint(value)));
    case "lambda":
      return termOf(value.body, (id) => {
        const position = value.parameters.findIndex((parameter) => parameter.id === id);
        return position < 0 ? columns(id) : closedTerm(hashTagged("parameter", position));
      });
    case "call": {
      if (value.name === "$range" || value.name === "$spread_range") {
        // Its bounds come from a sample, so they differ from run to run and are unknown to the advisor.
        const key = termsOf(value.args.slice(0, 1), columns);
        return key && termOver(hashTagged("range", ...hashesOf(key)), key);
      }
      const { hash, operands } = shapeOf(value);
      const terms = definitionOf(value).volatile ? undefined : termsOf(operands, columns);
      return terms && termOver(combine(hash, (value.name === "$equal" ? hashBag : hashList)(hashesOf(terms))), terms);
    }
  }
}

export function termsOf(values: readonly Expression[], columns: ColumnTerms): readonly Term[] | undefined {
  const terms = values.map((value) => termOf(value, columns));
  return areKnown(terms) ? terms : undefined;
}
