/** Rows as the product of some relations under a set of conditions. No order of joins or filters shows in it. */

import { type Expression, isCall } from "../../plan/expression.ts";
import { combine, type Hash, hashBag, hashList } from "./hashes.ts";
import { type ColumnTerms, hashesOf, type Term, termOf, termsOf } from "./terms.ts";

/** A table, or an operator that joins cannot be moved across. */
export interface Relation {
  readonly id: number;
  readonly hash: Hash;
}

export interface RowSet {
  readonly relations: readonly Relation[];
  readonly conditions: readonly Term[];
  /** Of values that are all equal, whichever pairs of them were compared. */
  readonly classes: readonly (readonly Term[])[];
}

/** Larger ones get no signature, which bounds the work for each node. */
const MAX_RELATIONS = 32;
const MAX_CONDITIONS = 200;

export const rowsOfRelation = (relation: Relation): RowSet => ({ relations: [relation], conditions: [], classes: [] });

export function product(a: RowSet, b: RowSet): RowSet | undefined {
  if (a.relations.length + b.relations.length > MAX_RELATIONS) return undefined;
  return {
    relations: [...a.relations, ...b.relations],
    conditions: [...a.conditions, ...b.conditions],
    classes: [...a.classes, ...b.classes],
  };
}

const isSame = (a: Term, b: Term): boolean =>
  a.hash === b.hash &&
  a.relations.length === b.relations.length &&
  a.relations.every((id, index) => id === b.relations[index]);

export const withCondition = (rows: RowSet, term: Term): RowSet =>
  rows.conditions.some((other) => isSame(term, other)) ? rows : { ...rows, conditions: [...rows.conditions, term] };

function withEquality(rows: RowSet, sides: readonly Term[]): RowSet {
  const merged = rows.classes.filter((members) => members.some((member) => sides.some((side) => isSame(side, member))));
  const members = merged.flat();
  const added = sides.filter((side) => !members.some((member) => isSame(side, member)));
  return { ...rows, classes: [...rows.classes.filter((each) => !merged.includes(each)), [...members, ...added]] };
}

export function withPredicates(
  input: RowSet,
  predicates: readonly Expression[],
  columns: ColumnTerms,
): RowSet | undefined {
  if (input.conditions.length + input.classes.length + predicates.length > MAX_CONDITIONS) return undefined;
  let rows = input;
  for (const predicate of predicates) {
    const isEquality = isCall(predicate, "$equal") && predicate.args.every(({ kind }) => kind !== "constant");
    const sides = isEquality ? termsOf(predicate.args, columns) : undefined;
    const term = isEquality ? undefined : termOf(predicate, columns);
    if (sides) rows = withEquality(rows, sides);
    else if (term) rows = withCondition(rows, term);
    else return undefined;
  }
  return rows;
}

/** Each relation is hashed with its part in the conditions, so it matters which of two reads of a table has which. */
export function hashRows({ relations, conditions, classes }: RowSet): Hash {
  const parts = new Map(relations.map(({ id }): [number, Hash[]] => [id, []]));
  const note = (term: Term, hash: Hash): void => {
    for (const [position, id] of term.relations.entries()) parts.get(id)?.push(combine(hash, position));
  };
  for (const term of conditions) note(term, term.hash);
  const equalities = classes.map((members) => {
    const hash = hashBag(hashesOf(members));
    for (const member of members) note(member, combine(hash, member.hash));
    return hash;
  });
  return hashList([
    hashBag(relations.map(({ id, hash }) => combine(hash, hashBag(parts.get(id) ?? [])))),
    hashBag([...hashesOf(conditions), ...equalities]),
  ]);
}

export const renumberTerm = ({ hash, relations }: Term, salt: number): Term => ({
  hash,
  relations: relations.map((id) => combine(id, salt)),
});

/** The same rows for another reader, who may join them to the first one's. */
export const renumberRows = ({ relations, conditions, classes }: RowSet, salt: number): RowSet => ({
  relations: relations.map(({ id, hash }) => ({ id: combine(id, salt), hash })),
  conditions: conditions.map((term) => renumberTerm(term, salt)),
  classes: classes.map((members) => members.map((term) => renumberTerm(term, salt))),
});
