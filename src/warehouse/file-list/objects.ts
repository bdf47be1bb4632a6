import type { StoredRelation } from "../model.ts";
import { fileListsOf, objectsOf } from "../model.ts";
import { FileList, type FileListParts, type PartChanges } from "./file-list.ts";

const objectsIn = ({ manifests, loose }: FileListParts): Set<string> =>
  new Set([...manifests.flatMap(({ objects }) => objects), ...loose.flatMap(objectsOf)]);

/** The names of the stored objects that a list has gained and lost. It unpacks no description. */
export function objectChanges({ added, removed }: PartChanges): { added: string[]; removed: string[] } {
  const now = objectsIn(added);
  const then = objectsIn(removed);
  return { added: [...now].filter((name) => !then.has(name)), removed: [...then].filter((name) => !now.has(name)) };
}

/** What became of each list of a relation's files, by the id of its second layout. */
export function partChangesOf(
  before: StoredRelation | undefined,
  after: StoredRelation | undefined,
): [layout: number | undefined, parts: PartChanges][] {
  const then = fileListsOf(before);
  const now = fileListsOf(after);
  return [...new Set([...then.keys(), ...now.keys()])].map((layout) => [
    layout,
    (now.get(layout) ?? FileList.EMPTY).partsSince(then.get(layout) ?? FileList.EMPTY),
  ]);
}
