/** The user's drafts. Each has its own entry in the browser's storage, so that two tabs do not overwrite each other's. */
import { computed, signal } from "@preact/signals";
import { present } from "../../types/errors.ts";
import { identity } from "../user.ts";
import { Draft, type SavedDraft } from "./draft.ts";

const EXAMPLE = `SELECT n_name AS nation, count(*) AS orders, sum(o_totalprice) AS total
FROM tpch.tiny.orders
JOIN tpch.tiny.customer ON o_custkey = c_custkey
JOIN tpch.tiny.nation ON c_nationkey = n_nationkey
GROUP BY n_name
ORDER BY total DESC`;

export const drafts = signal<readonly Draft[]>([]);
const chosenId = signal<string | null>(null);
export const currentDraft = computed(() =>
  present(drafts.value.find(({ id }) => id === chosenId.value) ?? drafts.value.at(-1)),
);

/** A key in the browser's storage that is this user's alone. */
export const userKey = (name: string): string => `${encodeURIComponent(identity.user)}/${name}`;
const draftKey = (id = ""): string => userKey(`drafts/${id}`);

/** Ids sort by age. */
const newId = (): string => `${Date.now()}-${crypto.randomUUID()}`;

/** Writing back what another tab has written could undo what has been typed there since. */
let isLoading = false;

function save(draft: Draft, json: string): void {
  if (isLoading || !drafts.peek().includes(draft)) return;
  try {
    localStorage.setItem(draftKey(draft.id), json);
    draft.isSaved.value = true;
  } catch {
    // The storage is full.
    draft.isSaved.value = false;
  }
}

function track(draft: Draft): void {
  drafts.value = [...drafts.value, draft];
  computed(() => JSON.stringify(draft.saved)).subscribe((json) => save(draft, json));
}

function forget(draft: Draft): void {
  if (drafts.value.length === 1) addDraft({ sql: "" });
  drafts.value = drafts.value.filter((other) => other !== draft);
}

/** Takes over what the storage holds under a key, which another tab may have written. */
function load(key: string): void {
  if (!key.startsWith(draftKey())) return;
  const id = key.slice(draftKey().length);
  const draft = drafts.value.find((each) => each.id === id);
  const saved: SavedDraft | null = JSON.parse(localStorage.getItem(key) ?? "null");
  const isInUse = draft?.runner.hasOpenWork;
  isLoading = true;
  if (draft && saved) draft.saved = isInUse ? { ...saved, ...draft.place } : saved;
  else if (saved) track(new Draft(id, saved));
  else if (draft && !isInUse) forget(draft);
  isLoading = false;
}

export function loadDrafts(): void {
  for (const key of Object.keys(localStorage).sort()) load(key);
  if (drafts.value.length === 0) addDraft({ name: "Example", sql: EXAMPLE });
  chosenId.value = localStorage.getItem(userKey("chosen"));
  chooseDraft(currentDraft.value);
  addEventListener("storage", ({ key }) => key !== null && load(key));
}

export function chooseDraft({ id, isSaved }: Draft): void {
  chosenId.value = id;
  if (isSaved.value) localStorage.setItem(userKey("chosen"), id);
}

function freeName(): string {
  let number = 1;
  while (drafts.value.some(({ name }) => name.value === `Draft ${number}`)) number++;
  return `Draft ${number}`;
}

export function addDraft({ name = freeName(), ...rest }: Partial<SavedDraft> & { sql: string }): void {
  const draft = new Draft(newId(), { ...rest, name });
  track(draft);
  chooseDraft(draft);
}

export function deleteDraft(draft: Draft): void {
  forget(draft);
  localStorage.removeItem(draftKey(draft.id));
  void draft.runner.close();
}
